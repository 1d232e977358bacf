# A schedule for libraries/native. Odd block lengths give every loop a tail.
options: {schedule: manual, block: 100, threads: 3}
per_op:
  reduction, fused: {options: {block: 37}}
  matmul: {options: {block: 5}}
