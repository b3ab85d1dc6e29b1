"""The one model of colours: what samples look like, and making room for new colours."""
