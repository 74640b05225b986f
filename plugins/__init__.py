"""Your own metrics, systems, methods, backbones and layouts. params.yaml names each as plugins.FILE:CLASS."""
