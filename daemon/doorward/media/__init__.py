"""From cameras, videos and photos to pictures, and what moved in them."""
