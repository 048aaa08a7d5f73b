// A stand-in for rocBLAS and rocSOLVER that computes on the host, by the definitions. Each function must match AMD's
// declaration, and refuses what AMD's documentation rules out.
#include <hip/hip_runtime_api.h>

// From rocBLAS 4 on, trmm is the function that these headers call trmm_outofplace.
#define rocblas_strmm rocblas_3_strmm
#define rocblas_dtrmm rocblas_3_dtrmm
#include <rocsolver/rocsolver.h>
#undef rocblas_strmm
#undef rocblas_dtrmm
extern "C" decltype(rocblas_strmm_outofplace) rocblas_strmm;
extern "C" decltype(rocblas_dtrmm_outofplace) rocblas_dtrmm;

#include <cmath>
#include <cstring>
#include <vector>

// src/linalg/libraries.rs has these numbers.
static_assert(rocblas_operation_none == 111 && rocblas_operation_transpose == 112);
static_assert(rocblas_fill_lower == 122 && rocblas_fill_upper == 121);
static_assert(rocblas_diagonal_non_unit == 131 && rocblas_diagonal_unit == 132);
static_assert(rocblas_side_left == 141 && rocblas_side_right == 142);
static_assert(rocblas_status_memory_error == 5 && sizeof(rocblas_int) == sizeof(int));

struct _rocblas_handle {
    hipStream_t stream;
};

namespace {

template <class Option> bool choice(Option option, Option no, Option yes) {
    if (option != no && option != yes) throw rocblas_status_invalid_value;
    return option == yes;
}
bool flips(rocblas_operation op) { return choice(op, rocblas_operation_none, rocblas_operation_transpose); }
bool is_upper(rocblas_fill fill) { return choice(fill, rocblas_fill_lower, rocblas_fill_upper); }

// The simulator copies only to and from pinned memory. Each thread keeps some, and never frees it.
void copy(rocblas_handle handle, void* to, const void* from, size_t bytes, bool to_device) {
    thread_local void* pinned = nullptr;
    thread_local size_t room = 0;
    const auto check = [](hipError_t status) {
        if (status != hipSuccess) throw rocblas_status_invalid_pointer;
    };
    if (bytes > room) check(hipHostMalloc(&pinned, room = 2 * bytes, hipHostMallocMapped | hipHostMallocCoherent));
    if (to_device) std::memcpy(pinned, from, bytes);
    check(hipMemcpyAsync(to_device ? to : pinned, to_device ? pinned : from, bytes, hipMemcpyDefault, handle->stream));
    check(hipStreamSynchronize(handle->stream));
    if (!to_device) std::memcpy(to, pinned, bytes);
}

// The host's copy of op(matrix), which has `rows` and `columns`.
template <class T> struct Matrix {
    Matrix(rocblas_handle handle, const T* device, int rows, int columns, int leading, bool flipped = false)
        : handle(handle), length(flipped ? columns : rows), lines(flipped ? rows : columns), leading(leading), flipped(flipped) {
        if (rows < 0 || columns < 0 || leading < length) throw rocblas_status_invalid_size;
        cells.resize(size_t(leading) * lines);
        if (length > 0 && lines > 0) copy(handle, cells.data(), device, (size_t(leading) * (lines - 1) + length) * sizeof(T), false);
    }
    T& operator()(int i, int j) { return flipped ? cells[j + size_t(leading) * i] : cells[i + size_t(leading) * j]; }
    // Line by line, since the cells between them are not ours.
    void store(T* device, size_t to_leading) {
        for (size_t j = 0; j < size_t(lines) && length > 0; ++j) copy(handle, device + to_leading * j, &cells[leading * j], length * sizeof(T), true);
    }
    rocblas_handle handle;
    int length, lines, leading;
    bool flipped;
    std::vector<T> cells;
};

template <class Body> rocblas_status run(const Body& body) try {
    body();
    return rocblas_status_success;
} catch (rocblas_status status) {
    return status;
}

template <class T, class Wanted> void product(T alpha, Matrix<T> a, Matrix<T> b, int k, T beta, Matrix<T> c, T* to, Wanted wanted) {
    for (int j = 0; j < c.lines; ++j) {
        for (int i = 0; i < c.length; ++i) {
            if (!wanted(i, j)) continue;
            long double sum = 0;
            for (int l = 0; l < k && alpha != 0; ++l) sum += static_cast<long double>(a(i, l)) * b(l, j);
            c(i, j) = T(alpha * sum + (beta == 0 ? 0 : beta * c(i, j)));
        }
    }
    c.store(to, c.leading);
}

template <class T>
void triangular(bool solves, rocblas_handle handle, rocblas_side side, rocblas_fill fill, rocblas_operation op, rocblas_diagonal diagonal,
                int m, int n, T alpha, const T* from_a, int lda, const T* from_b, int ldb, T* to, int ldc) {
    // On the right, the equation is transposed.
    const bool right = choice(side, rocblas_side_left, rocblas_side_right), flipped = flips(op) != right;
    const bool unit = choice(diagonal, rocblas_diagonal_non_unit, rocblas_diagonal_unit), upper = is_upper(fill) != flipped;
    const int order = right ? n : m, count = right ? m : n;
    Matrix<T> a(handle, from_a, order, order, lda, flipped), b(handle, from_b, order, count, ldb, right);
    for (int j = 0; j < count; ++j) {
        for (int step = 0; step < order; ++step) {
            const int i = upper == solves ? order - 1 - step : step;
            long double sum = 0, pivot = unit ? 1 : a(i, i);
            for (int l = upper ? i + 1 : 0; l < (upper ? order : i); ++l) sum += static_cast<long double>(a(i, l)) * b(l, j);
            b(i, j) = alpha == 0 ? 0 : T(solves ? (alpha * b(i, j) - sum) / pivot : alpha * (sum + pivot * b(i, j)));
        }
    }
    b.store(to, ldc);
}

template <class T> void cholesky(rocblas_handle handle, rocblas_fill fill, int n, T* device, int lda, int* info) {
    Matrix<T> l(handle, device, n, n, lda, is_upper(fill));
    int failed = 0;
    for (int j = 0; j < n && !failed; ++j) {
        for (int i = j; i < n && !failed; ++i) {
            long double rest = l(i, j);
            for (int k = 0; k < j; ++k) rest -= static_cast<long double>(l(i, k)) * l(j, k);
            if (i == j && !(rest > 0)) failed = j + 1;
            l(i, j) = T(i == j ? std::sqrt(rest) : rest / l(j, j));
        }
    }
    l.store(device, lda);
    copy(handle, info, &failed, sizeof failed, true);
}

}  // namespace

// New handles use the null stream, which this back end never does.
rocblas_status rocblas_create_handle(rocblas_handle* handle) {
    return run([&] { *handle = new _rocblas_handle{}; });
}
rocblas_status rocblas_set_stream(rocblas_handle handle, hipStream_t stream) {
    return run([&] { handle->stream = stream; });
}

#define ROUTINES(T, letter)                                                                                                      \
    rocblas_status rocblas_##letter##gemm(rocblas_handle h, rocblas_operation op_a, rocblas_operation op_b, int m, int n, int k, \
                                          const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) { \
        return run([&] {                                                                                                         \
            product<T>(*alpha, {h, a, m, k, lda, flips(op_a)}, {h, b, k, n, ldb, flips(op_b)}, k, *beta, {h, c, m, n, ldc}, c,   \
                       [](int, int) { return true; });                                                                           \
        });                                                                                                                      \
    }                                                                                                                            \
    rocblas_status rocblas_##letter##syrk(rocblas_handle h, rocblas_fill fill, rocblas_operation op, int n, int k,               \
                                          const T* alpha, const T* a, int lda, const T* beta, T* c, int ldc) {                   \
        return run([&] {                                                                                                         \
            product<T>(*alpha, {h, a, n, k, lda, flips(op)}, {h, a, k, n, lda, !flips(op)}, k, *beta, {h, c, n, n, ldc}, c,      \
                       [&](int i, int j) { return is_upper(fill) ? i <= j : i >= j; });                                          \
        });                                                                                                                      \
    }                                                                                                                            \
    rocblas_status rocblas_##letter##trmm(rocblas_handle h, rocblas_side side, rocblas_fill fill, rocblas_operation op,          \
                                          rocblas_diagonal diagonal, int m, int n, const T* alpha, const T* a, int lda,          \
                                          const T* b, int ldb, T* c, int ldc) {                                                  \
        return run([&] { triangular(false, h, side, fill, op, diagonal, m, n, *alpha, a, lda, b, ldb, c, ldc); });               \
    }                                                                                                                            \
    rocblas_status rocblas_##letter##trsm(rocblas_handle h, rocblas_side side, rocblas_fill fill, rocblas_operation op,          \
                                          rocblas_diagonal diagonal, int m, int n, const T* alpha, const T* a, int lda, T* b,    \
                                          int ldb) {                                                                             \
        return run([&] { triangular<T>(true, h, side, fill, op, diagonal, m, n, *alpha, a, lda, b, ldb, b, ldb); });             \
    }                                                                                                                            \
    rocblas_status rocsolver_##letter##potrf(rocblas_handle h, rocblas_fill fill, int n, T* a, int lda, int* info) {             \
        return run([&] { cholesky(h, fill, n, a, lda, info); });                                                                 \
    }

ROUTINES(float, s)
ROUTINES(double, d)
