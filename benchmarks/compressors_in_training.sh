#!/usr/bin/env bash
# The score after one minute of training under each view. Usage: bash THIS OUT_FOLDER
set -euo pipefail
export OMP_NUM_THREADS=1

for compressor in net kinematic uniform none; do
  coreset-gym train Depots --set compressor=$compressor --minutes 1 --out "$1/$compressor" \
    --recipe 'rivals=[]' --recipe validation_episodes=4
done

tasks() {
  coreset-gym train Tasks --minutes 1 --episodes 256 --out "$1/$2" \
    --recipe 'rivals=[]' --recipe validation_episodes=32 "${@:3}"
}
tasks "$1" clusters --set compressor=agglomerative
tasks "$1" small-clusters
tasks "$1" nearest-tasks --set compressor=none
tasks "$1" all-tasks --set compressor=none --set n_slots=all
