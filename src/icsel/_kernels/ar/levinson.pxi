# The Levinson-Durbin recursion: the Yule-Walker fits of all orders up to K, in O(K**2).

# The Toeplitz matrix's variance inflation may cost this much accuracy: 7 digits of 16.
cdef double TOEPLITZ_INFLATION = 1e7


cdef inline void raise_order(double* coef, Int order, double pacf) noexcept nogil:
    """coef = [*(coef - pacf * coef[::-1]), pacf], from `order` entries to one more"""
    cdef Int i, j
    for i in range((order + 1) // 2):
        j = order - 1 - i
        coef[i], coef[j] = coef[i] - pacf * coef[j], coef[j] - pacf * coef[i]
    coef[order] = pacf


cdef bint levinson(
    double* pacf, double* variance, double* coef, const double* covariance, Int most, double noise
) noexcept nogil:
    """Fill pacf[:most], and variance[:most + 1] as shares of covariance[0]; `coef` is scratch.

    False if the result is inaccurate, or if the residual may be no more than the data's
    rounding, whose norm is `noise` times theirs.
    """
    cdef double unexplained, squares = 1, total = 1
    cdef Int k, j
    variance[0] = 1
    for k in range(most):
        unexplained = covariance[k + 1]
        for j in range(k):
            unexplained -= coef[j] * covariance[k - j]
        pacf[k] = unexplained / (variance[k] * covariance[0])
        if not fabs(pacf[k]) < 1:
            return False
        raise_order(coef, k, pacf[k])
        variance[k + 1] = variance[k] * (1 - pacf[k]) * (1 + pacf[k])
    for j in range(most):
        squares += coef[j] * coef[j]
        total += fabs(coef[j])
    return squares < TOEPLITZ_INFLATION * variance[most] and noise * total < sqrt(variance[most])


cdef void toeplitz_errors(double* stderr, const double* coef, Int order, Int n) noexcept nogil:
    """Standard errors, from the diagonal of Gohberg and Semencul's formula for the inverse."""
    cdef double diagonal = 1
    cdef Int j
    for j in range(order):
        diagonal -= coef[order - 1 - j] * coef[order - 1 - j]
        stderr[j] = sqrt(diagonal / (n - order))
        diagonal += coef[j] * coef[j]
