# Fused operators, built as an extension of MXNet and verified through it.
format: 1
based_on: mxnet
inventory: "" # MXNet's own operators are not this library's to cover
files:
  libmxnet: {pattern: libmxnet.*, env: MXNET_LIBRARY_PATH}
  extension: {pattern: "*fused_extension.*", required: true}

defaults:
  adapter: Nd
  modes: [imperative, hybridized]
  call: >-
    mx.nd.{{ op }}({{ inputs | join(", ") }}
    {%- for name in attributes %}, {{ name }}={{ name }}{% endfor %})

operators:
  fused_bn_reduce, fused_l2loss_grad, fused_relu_grad: {dtypes: [float16]}
  fused_bn_update: {dtypes: [float32]}
