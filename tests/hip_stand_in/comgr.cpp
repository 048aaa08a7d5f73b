// A stand-in for libamd_comgr, which says what hipRTC can compile for.
#include <amd_comgr/amd_comgr.h>

#include <iterator>

constexpr const char* TARGETS[] = {"amdgcn-amd-amdhsa--gfx90a", "amdgcn-amd-amdhsa--gfx1100"};

amd_comgr_status_t amd_comgr_get_isa_count(size_t* count) {
    *count = std::size(TARGETS);
    return AMD_COMGR_STATUS_SUCCESS;
}

amd_comgr_status_t amd_comgr_get_isa_name(size_t number, const char** name) {
    if (number >= std::size(TARGETS)) return AMD_COMGR_STATUS_ERROR_INVALID_ARGUMENT;
    *name = TARGETS[number];
    return AMD_COMGR_STATUS_SUCCESS;
}
