"""The notebook's widgets. They show and collect; the packages below them compute."""
