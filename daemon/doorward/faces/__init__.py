"""From a picture to aligned faces: detection, landmarks and quality."""
