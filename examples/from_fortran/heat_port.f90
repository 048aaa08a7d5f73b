! The ported routine, for Fortran. heat.h documents each function.
module heat_port
    use, intrinsic :: iso_c_binding
    implicit none

    interface
        integer(c_int) function heat_attach(nx, ny, u, k, solver) bind(c)
            import
            integer(c_int), value :: nx, ny
            ! The solver keeps these, so they are c_loc of targets. An array argument could be a temporary copy.
            type(c_ptr), value :: u, k
            type(c_ptr), intent(out) :: solver
        end function

        integer(c_int) function heat_diffuse(solver, dt) bind(c)
            import
            type(c_ptr), value :: solver
            real(c_double), value :: dt
        end function

        integer(c_int) function heat_fetch(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        integer(c_int) function heat_changed(solver, column) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int), value :: column
        end function

        integer(c_int) function heat_bytes_moved(solver, bytes) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), intent(out) :: bytes
        end function

        integer(c_int) function heat_detach(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        type(c_ptr) function heat_message() bind(c)
            import
        end function

        integer(c_size_t) function strlen(text) bind(c)
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    ! Stops the program with the message if a call has failed.
    subroutine check(status)
        integer(c_int), intent(in) :: status
        character(kind=c_char), pointer :: letters(:)

        if (status == 0) return
        call c_f_pointer(heat_message(), letters, [strlen(heat_message())])
        error stop transfer(letters, repeat(' ', size(letters)))
    end subroutine
end module
