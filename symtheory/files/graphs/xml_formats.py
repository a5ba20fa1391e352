"""GraphML and GEXF, of any version. NetworkX's readers drop nested nodes and refuse mixed directions."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, fromstring

from symtheory.files.graphs.records import Records, Request, identified, require_count, unused_attributes
from symtheory.files.io import read_bytes

Fields = dict[str, str | None]


def graphml(request: Request) -> Records:
    root = fromstring(read_bytes(request.path))
    graph = request.chosen(root.findall("{*}graph"))
    _refuse(
        graph, {".//{*}graph": "nested graphs", "{*}hyperedge": "hyperedges", ".//{*}locator": "locators"}
    )
    keys = root.findall("{*}key")
    titles = {key.attrib["id"]: key.get("attr.name", key.attrib["id"]) for key in keys}

    def fields(kind: str) -> list[Fields]:
        defaults: Fields = {
            titles[key.attrib["id"]]: default
            for key in keys
            if key.get("for", "all") in (kind, "all") and (default := key.findtext("{*}default"))
        }
        found = []
        for element in graph.findall("{*}" + kind):
            own = defaults | {"label": element.findtext(".//{*}NodeLabel")}  # where yEd keeps it
            for data in element.findall("{*}data"):
                if text := (data.text or "").strip():
                    own[titles.get(data.attrib["key"], data.attrib["key"])] = text
            found.append(own)
        return found

    nodes, edges = graph.findall("{*}node"), graph.findall("{*}edge")
    require_count(graph.get("parse.nodes"), "nodes", len(nodes))
    require_count(graph.get("parse.edges"), "edges", len(edges))
    default = "true" if graph.get("edgedefault") == "directed" else "false"
    directed = [edge.get("directed", default) in ("true", "1") for edge in edges]
    return _records(request, nodes, fields("node"), edges, fields("edge"), directed or default == "true")


def gexf(request: Request) -> Records:
    graph = request.chosen(fromstring(read_bytes(request.path)).findall("{*}graph"))
    _refuse(graph, {".//{*}node/{*}nodes": "nested nodes", ".//{*}node[@pid]": "nested nodes"})
    changes = ("*[@start]", "*[@end]", "*[@timestamp]", "*[@timestamps]", "*[@intervals]")
    _refuse(graph, {f"{{*}}edges//{change}": "edges that come and go" for change in changes})

    def listed(kind: str) -> tuple[list[Element], list[Fields]]:
        attributes = graph.findall(f"{{*}}attributes[@class='{kind}']/{{*}}attribute")
        titles = {each.attrib["id"]: each.get("title", each.attrib["id"]) for each in attributes}
        defaults: Fields = {titles[each.attrib["id"]]: each.findtext("{*}default") for each in attributes}
        elements = graph.findall(f"{{*}}{kind}s/{{*}}{kind}")
        for section in graph.findall(f"{{*}}{kind}s"):
            require_count(section.get("count"), f"{kind}s", len(section))
        found = []
        for element in elements:
            own = defaults | {
                name: element.get(name) for name in ("label", "weight") if name in element.attrib
            }
            for value in element.findall("{*}attvalues/{*}attvalue"):
                key = value.get("for") or value.attrib["id"]
                own[titles.get(key, key)] = value.get("value")
            found.append(own)
        return elements, found

    edges, edge_fields = listed("edge")
    if len({edge.get("kind") for edge in edges}) > 1:
        raise ValueError("it has edges of several kinds, which are not read; save one kind")
    default = graph.get("defaultedgetype")
    directed = [edge.get("type", default) == "directed" for edge in edges]
    return _records(request, *listed("node"), edges, edge_fields, directed or default == "directed")


def _refuse(graph: Element, features: dict[str, str]) -> None:
    for path, feature in features.items():
        if graph.find(path) is not None:
            raise ValueError(f"it has {feature}, which are not read; save the graph without them")


def _records(
    request: Request,
    nodes: Sequence[Element],
    node_fields: Sequence[Fields],
    edges: Sequence[Element],
    edge_fields: Sequence[Fields],
    directed: bool | list[bool],
) -> Records:
    ids = [node.attrib["id"] for node in nodes]
    place = {node: index for index, node in enumerate(ids)}
    if len(place) < len(ids):
        raise ValueError("two nodes have the same id")
    sources, targets = ([edge.attrib[end] for edge in edges] for end in ("source", "target"))
    if strangers := {*sources, *targets} - set(place):
        raise ValueError(f"an edge joins {min(strangers)!r}, which is no declared node")
    if len({own.get("weight") for own in node_fields}) > 1:
        request.refuse_node_weights()
    titles = dict.fromkeys(title for own in edge_fields for title, value in own.items() if value is not None)
    on_nodes = dict.fromkeys(title for own in node_fields for title in own)
    return Records(
        identified(ids, [own.get("name") for own in node_fields], [own.get("label") for own in node_fields]),
        [place[node] for node in sources],
        [place[node] for node in targets],
        {title: [own.get(title) for own in edge_fields] for title in titles},
        directed,
        unused=unused_attributes({title: [own.get(title) for own in node_fields] for title in on_nodes}),
    )
