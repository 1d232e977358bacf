// Results that the library allocates, and the small inputs that the host must read to size them.
#pragma once

#include "core/tensor.h"
#include "exec/workspace.h"

namespace opn {

// Fills in a caller's result, and returns a view of it to write through.
opn_tensor allocate(opn_device device, opn_result* result, const char* name, opn_dtype dtype,
                    const Dims& shape);

// Copies count elements of an int32 or int64 tensor to the host, or from it.
void download_integers(opn_device device, opn_in tensor, int64_t* host, int64_t count);
void upload_integers(opn_device device, opn_out tensor, const int64_t* host, int64_t count);

// An attribute that was passed as a tensor.
Dims read_list(opn_device device, opn_in tensor, const char* name);
int64_t read_integer(opn_device device, opn_in tensor, const char* name);

}  // namespace opn
