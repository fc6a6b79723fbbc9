#!/usr/bin/env bash
# Runs the test profile on a private one-node Slurm, as root, and checks it against `leukoflow run`.
# Needs Debian's slurmctld, slurmd, slurm-client and munge. Further arguments go to Nextflow, after the profiles.
#   tests/nextflow/slurm.sh slurm
#   NXF_APPTAINER_LIBRARYDIR=$PWD/sif tests/nextflow/slurm.sh slurm,apptainer
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
profiles=${1:-slurm}
shift || true
folder=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$folder"' EXIT
cd "$folder"
chmod 755 .
mkdir state spool

export SLURM_CONF=$folder/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=leukoflow
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000
PartitionName=test Nodes=ALL Default=YES State=UP
CONF
mungekey --create --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$folder/munge.socket" --pid-file munge.pid --seed-file munge.seed 2> munge.log &
daemons+=($!)
until [ -S munge.socket ]; do sleep 0.2; done
slurmctld -D 2> slurmctld.log &
daemons+=($!)
slurmd -D 2> slurmd.log &
daemons+=($!)
timeout 60 sh -c 'until sinfo --noheader --format %T | grep -qx idle; do sleep 1; done'

# Apptainer, as root, must be told to drop its privileges.
echo "apptainer.runOptions = '--no-privs'; executor.pollInterval = '1s'" > site.config
"${NEXTFLOW:-$root/.tools/nextflow-25.04.4/nextflow}" run "$root" -profile "test,$profiles" -c site.config -ansi-log false "$@" | tail -n 3
leukoflow run --input "$root/examples/samplesheet.csv" --metadata "$root/examples/metadata.csv" \
    --analysis "$root/examples/analysis.toml" --outdir expected > /dev/null
diff --recursive --brief --exclude pipeline_info --exclude .leukoflow results expected
echo "Slurm ran $(scontrol show jobs | grep -c JobState=COMPLETED) recent jobs, and the results equal those of leukoflow run."
