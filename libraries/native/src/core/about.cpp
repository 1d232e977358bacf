// What this build is. CMake defines both strings.
#include "opnative/opnative.h"

const char* opn_version() { return OPN_VERSION; }

const char* opn_backend_info() { return OPN_BACKEND_INFO; }
