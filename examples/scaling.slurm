#!/usr/bin/env bash
# Strong and weak scaling on 1, 2, 4 ... 16 GPUs, with one rank for each: sbatch scaling.slurm
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=00:30:00
set -euo pipefail

# The ranks on a node share out its GPUs themselves.
launch=(srun "--cpus-per-task=$SLURM_CPUS_PER_TASK" weft bench)
"${launch[@]}" fft 1024x1024x1024 --scaling strong --peers none --json >strong.json
"${launch[@]}" fft 512x1024x1024 --scaling weak --peers none --json >weak.json
