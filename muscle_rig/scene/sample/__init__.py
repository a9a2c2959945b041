"""What a newcomer tries the add-on with: a short performance for any face, and a stage for the sample face."""
