"""What a fit is given: the camera, the picture and the roto curves of each frame of a plate."""
