"""The code of lesson 16. It is a package, because its files import each other."""
