/* The ported routine, for C and C++. heat_port.f90 declares the same for Fortran. */
#ifndef HEAT_H
#define HEAT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every function but heat_message returns one of these. */
enum { HEAT_OK = 0, HEAT_ERROR = 1, HEAT_PANIC = 2 };

typedef struct heat_solver heat_solver;

/* The cause of this thread's last failure. It is valid until the next. */
const char *heat_message(void);

/* Lends two column-major arrays of nx by ny cells to a new solver, which runs where DUALVIEW_EXEC says.
 * They must outlive it. k must not change, and u may be used only between heat_fetch and the next step. */
int heat_attach(int nx, int ny, double *u, const double *k, heat_solver **solver);

/* Takes one time step. On a GPU, u stays there. */
int heat_diffuse(heat_solver *solver, double dt);

/* Brings the newest values into u. */
int heat_fetch(heat_solver *solver);

/* Says that the caller has changed a column of u, counted from 0, since heat_fetch. */
int heat_changed(heat_solver *solver, int column);

/* The bytes that have moved between the host and a device so far. */
int heat_bytes_moved(heat_solver *solver, int64_t *bytes);

/* Brings the newest values into u, and frees the solver even if that fails. The solver may be null. */
int heat_detach(heat_solver *solver);

#ifdef __cplusplus
}
#endif

#endif
