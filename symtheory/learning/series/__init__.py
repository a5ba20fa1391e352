"""Series in time: their dates, their regular axis, and the windows that make samples of them."""
