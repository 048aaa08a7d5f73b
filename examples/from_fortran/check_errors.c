/* Calls the solver through heat.h, wrongly and then rightly. */
#include "heat.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect(int status, int expected, const char *cause) {
    if (status != expected || !strstr(heat_message(), cause)) {
        fprintf(stderr, "expected status %d and \"%s\", but got %d and \"%s\"\n", expected, cause, status, heat_message());
        exit(1);
    }
}

int main(void) {
    double u[9] = {0, 0, 0, 0, 8, 0, 0, 0, 0}, k[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    heat_solver *solver;
    int64_t bytes;

    expect(heat_attach(3, -1, u, k, &solver), HEAT_ERROR, "has no interior");
    expect(heat_attach(3, 3, NULL, k, &solver), HEAT_ERROR, "view \"u\": its pointer is null");
    expect(heat_diffuse(solver, 0.125), HEAT_ERROR, "the solver is null");

    expect(heat_attach(3, 3, u, k, &solver), HEAT_OK, "");
    expect(heat_diffuse(solver, -1), HEAT_PANIC, "must be positive");
    expect(heat_changed(solver, 3), HEAT_ERROR, "view \"u\"");
    expect(heat_diffuse(solver, 0.125), HEAT_OK, "");
    expect(heat_fetch(solver), HEAT_OK, "");
    expect(heat_bytes_moved(solver, &bytes), HEAT_OK, "");
    expect(heat_detach(solver), HEAT_OK, "");
    return u[4] != 4;
}
