"""`affordant bench`: the published figures, measured through the camera and the public API."""
