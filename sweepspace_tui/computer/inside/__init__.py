"""Programs that run on a computer. Of ours, they import only what every container is given."""
