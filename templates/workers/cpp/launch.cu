// Built as the library's kernels are, so that the probe shows whether this card can run those.
namespace opgate::device {

__global__ void nothing() {}

void launch_one() { nothing<<<1, 1>>>(); }

}  // namespace opgate::device
