"""English dates, with no Django. The words are in `words`, and the arithmetic in `periods`.

Three readers are built on them, since one phrase can mean three things. "This Friday" is this
week's in a memory (`mentions`), the latest in a question about figures (`past`), and the next in a
reminder (`future`).
"""
