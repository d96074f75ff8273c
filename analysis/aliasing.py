class Aliasing:
    pass
