"""Shows data sets as HTML, in a browser and in a notebook."""
