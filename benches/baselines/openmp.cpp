// The host's baselines, as a careful C++ programmer would write them. Arrays never overlap.
// The benchmark builds this once for each vector width, tries each `block`, and keeps the fastest.
#include <omp.h>

#include <algorithm>

using Size = long;
using In = const double* __restrict__;
using Out = double* __restrict__;

namespace {

// Calls `row(first cell, j)` for each interior row of a cube. Rows go in blocks, so that three planes of one stay in cache.
template <class Row> void for_each_row(int threads, Size n, Size block, Row row) {
#pragma omp parallel num_threads(threads) firstprivate(row)
    for (Size first = 1; first < n - 1; first += block) {
#pragma omp for schedule(static) nowait
        for (Size i = 1; i < n - 1; ++i) {
            for (Size j = first; j < std::min(first + block, n - 1); ++j) row((i * n + j) * n, j);
        }
    }
}

inline double harmonic_mean(double a, double b, double c, double d) {
    const double denominator = b * c + a * d, mean = (c + d) * a * b / denominator;
    return denominator == 0 ? 0 : mean;
}

}  // namespace

extern "C" void triad(int threads, Size n, In x, In y, Out z) {
#pragma omp parallel for simd schedule(simd : static) num_threads(threads)
    for (Size i = 0; i < n; ++i) z[i] = x[i] + 0.5 * y[i];
}

// One vector of sums would wait for each addition, so there are several. `n` is a multiple of their total width.
extern "C" double dot(int threads, Size n, In x, In y) {
    constexpr Size LANES = 32;
    double total = 0;
#pragma omp parallel num_threads(threads) reduction(+ : total)
    {
        double sums[LANES] = {};
#pragma omp for schedule(static) nowait
        for (Size i = 0; i < n; i += LANES) {
#pragma GCC unroll LANES
            for (Size lane = 0; lane < LANES; ++lane) sums[lane] += x[i + lane] * y[i + lane];
        }
        for (const double sum : sums) total += sum;
    }
    return total;
}

extern "C" void stencil_7(int threads, Size n, Size block, In u, Out next) {
    for_each_row(threads, n, block, [=](Size row, Size) {
#pragma omp simd
        for (Size c = row + 1; c < row + n - 1; ++c) {
            next[c] = 0.1 * (u[c - n * n] + u[c + n * n] + u[c - n] + u[c + n] + u[c - 1] + u[c + 1]) + 0.4 * u[c];
        }
    });
}

// The five loops of `lowflow kernel` in its gather form, on a cube with x fastest.
extern "C" void lowflow(int threads, Size n, Size block, const double* const* inputs, double* const* outputs) {
    In dp = inputs[0], et = inputs[1], odp = inputs[2], opp = inputs[3], osp = inputs[4], permx = inputs[5];
    In permy = inputs[6], permz = inputs[7], pop = inputs[8], pp = inputs[9], rpp = inputs[10], sp = inputs[11];
    In ss = inputs[12], zm = inputs[13], sx = inputs[14], sy = inputs[15];
    Out fp = outputs[0], vx = outputs[1], vy = outputs[2], vz = outputs[3];
    const auto pointwise = [=](auto cell) {
        for_each_row(threads, n, n, [=](Size row, Size) {
#pragma omp simd
            for (Size c = row + 1; c < row + n - 1; ++c) cell(c);
        });
    };
    pointwise([=](Size c) { fp[c] = (sp[c] * dp[c] - osp[c] * odp[c]) * pop[c] * zm[c]; });
    pointwise([=](Size c) { fp[c] += ss[c] * zm[c] * (pp[c] * sp[c] * dp[c] - opp[c] * osp[c] * odp[c]); });
    pointwise([=](Size c) { fp[c] -= zm[c] * sp[c] * et[c]; });
    for_each_row(threads, n, block, [=](Size row, Size j) {
#pragma omp simd
        for (Size k = 1; k < n - 1; ++k) {
            const Size c = row + k, x = c + 1, y = c + n, z = c + n * n, column = j * n + k;
            const double m = rpp[c] * dp[c], m_x = rpp[x] * dp[x], m_z = rpp[z] * dp[z];
            const double gx = 0.5 * (sx[column] + sx[column + 1]), gy = 0.5 * (sy[column] + sy[column + n]);
            const double a = (pp[c] - pp[x]) * gx - gx, b = (pp[c] - pp[y]) * gx - gx, t = (pp[c] - pp[y]) * gy - gy;
            const double g = (2 * (pp[c] - pp[z]) - zm[c] * dp[c] - zm[z] * dp[z]) / (zm[c] + zm[z]);
            vx[c] = zm[c] * harmonic_mean(permx[c], permx[x], 1, 1) * a * (a >= 0 ? m : m_x);
            vy[c] = zm[c] * harmonic_mean(permy[c], permy[x], 1, 1) * b * (t >= 0 ? m : m_x);
            vz[c] = harmonic_mean(permz[c], permz[z], zm[c], zm[z]) * g * (g >= 0 ? m : m_z);
        }
    });
#pragma omp parallel for schedule(static) num_threads(threads)
    for (Size i = 1; i < n; ++i) {
        for (Size row = (i * n + 1) * n; row < (i + 1) * n * n; row += n) {
#pragma omp simd
            for (Size c = row + 1; c < row + n; ++c) fp[c] += vx[c] * vy[c] * vz[c] + vx[c - 1] - vy[c - n] - vz[c - n * n];
        }
    }
}
