"""From SEC company facts, price files and wide statements to tables of numbers."""
