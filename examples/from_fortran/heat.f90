! Heat flows from a wall through a plate. `heat original` runs the Fortran routine, and `heat ported` the Rust one.
! Both print the same numbers, to the last digit.
program heat
    use, intrinsic :: iso_fortran_env, only: error_unit
    use heat_port
    implicit none
    integer, parameter :: nx = 96, ny = 64, outputs = 4, steps = 25
    real(c_double), parameter :: dt = 0.1d0
    real(c_double), allocatable, target :: u(:, :), k(:, :)
    character(len=16) :: routine
    logical :: ported
    type(c_ptr) :: solver
    integer(c_int64_t) :: after_first, after_last
    integer :: i, j, output, step

    call get_command_argument(1, routine)
    if (routine /= 'original' .and. routine /= 'ported') error stop 'usage: heat original|ported'
    ported = routine == 'ported'

    allocate (u(nx, ny), k(nx, ny))
    do concurrent (i=1:nx, j=1:ny)
        u(i, j) = mod(7*i + 3*j, 11)
        k(i, j) = 1 + mod(i/8 + j/8, 2)
    end do
    if (ported) call check(heat_attach(nx, ny, c_loc(u), c_loc(k), solver))

    do output = 1, outputs
        ! The wall grows hotter. Only its column goes to the device.
        u(:, 1) = 100*output
        if (ported) call check(heat_changed(solver, 0))

        do step = 1, steps
            if (ported) then
                call check(heat_diffuse(solver, dt))
                if (step == 1) call check(heat_bytes_moved(solver, after_first))
            else
                call diffuse()
            end if
        end do

        if (ported) then
            call check(heat_bytes_moved(solver, after_last))
            if (after_last /= after_first) error stop 'a field moved between two outputs'
            call check(heat_fetch(solver))
            write (error_unit, '(i0, a)') after_last, ' bytes had moved before this output, and none since its first step'
        end if
        print '(a, i0, 3(a, es24.17))', 'step ', output*steps, ': heat', sum(u), ', squares', sum(u**2), ', probe', u(nx/3, 4)
    end do

    if (ported) call check(heat_detach(solver))
    deallocate (u, k)

contains

    subroutine diffuse()
        real(c_double) :: fx(nx, ny), fy(nx, ny)

        do j = 1, ny - 1
            do i = 1, nx - 1
                fx(i, j) = 0.5d0*(k(i, j) + k(i + 1, j))*(u(i + 1, j) - u(i, j))
                fy(i, j) = 0.5d0*(k(i, j) + k(i, j + 1))*(u(i, j + 1) - u(i, j))
            end do
        end do
        do j = 2, ny - 1
            do i = 2, nx - 1
                u(i, j) = u(i, j) + dt*((fx(i, j) - fx(i - 1, j)) + (fy(i, j) - fy(i, j - 1)))
            end do
        end do
    end subroutine
end program
