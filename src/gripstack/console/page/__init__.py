"""The page's parts, in NiceGUI. Each builds its elements when it is made, and brings them up to date in `show`."""
