# Needs three things of yours:
#   - the image "migration", with bash, git, jq, wvbatch and shard.sh on PATH;
#   - the ReadWriteMany volume claim "migration", with plans.jsonl and
#     approved.jsonl, on a filesystem that supports flock;
#   - the secret "migration", with REMOTE, BRANCH, and git's identity and
#     credentials as environment variables.
# When the job has ended, run this wherever the volume is mounted:
#   wvbatch report reports/shard-*.jsonl
apiVersion: batch/v1
kind: Job
metadata:
  name: migration
spec:
  completionMode: Indexed
  completions: 4 # the N of K/N below
  parallelism: 4
  # A second try finishes what an evicted pod began, and one failing shard does
  # not stop the others.
  backoffLimitPerIndex: 1
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: migration
          workingDir: /migration
          command: [bash, -c]
          # JOB_COMPLETION_INDEX counts from 0, and wvbatch from 1.
          args:
            - let k=JOB_COMPLETION_INDEX+1; exec shard.sh "$k/4" --approved approved.jsonl
          envFrom:
            - secretRef:
                name: migration
          volumeMounts:
            - name: migration
              mountPath: /migration
      volumes:
        - name: migration
          persistentVolumeClaim:
            claimName: migration
