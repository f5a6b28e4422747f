"""Tables, programs, descriptions and scores. Imports nothing else of ours."""
