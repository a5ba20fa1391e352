"""What every layer needs: argument checks, named tolerances and array backends."""
