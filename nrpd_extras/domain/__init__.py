"""The data of a study on the reader's own domain: reading its folder, splitting it by table, and its sets."""
