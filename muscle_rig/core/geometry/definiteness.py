"""How either factorisation refuses a matrix."""


class NotPositiveDefinite(ArithmeticError):
    pass
