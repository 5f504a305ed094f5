# For Kubernetes 1.33 or later. It needs:
#   - the image "migration", with git, wvbatch and whatever your commands need;
#   - the ReadWriteMany volume claim "migration", with migration.yaml;
#   - the secret "migration", with the forge's token, such as GH_TOKEN, and with
#     GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_COMMITTER_NAME and GIT_COMMITTER_EMAIL.
# When the job has ended, run this wherever the volume is mounted:
#   wvbatch report shard-*.jsonl
apiVersion: batch/v1
kind: Job
metadata:
  name: migration
spec:
  completionMode: Indexed
  completions: 4 # the N of K/N below
  parallelism: 4
  # A failed shard gets a second try, and does not stop the others.
  backoffLimitPerIndex: 1
  # A new pod waits for the old one to end, since both write one report.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore # an evicted pod starts again, without using up a try
        onPodConditions:
          - type: DisruptionTarget
      - action: FailJob # wrong usage is the same in every shard
        onExitCodes:
          operator: In
          values: [2]
  template:
    spec:
      restartPolicy: Never
      # The pod's own first process then reaps what your commands leave behind.
      shareProcessNamespace: true
      containers:
        - name: shard
          image: migration
          workingDir: /migration
          command: [sh, -c]
          # JOB_COMPLETION_INDEX counts from 0, and wvbatch from 1. Kubernetes turns $$ into $.
          args:
            - >-
              k=$$((JOB_COMPLETION_INDEX + 1));
              exec wvbatch run -f migration.yaml --root /work/checkouts --shard "$k/4" --discard --logs logs
              --pull-request --json >"shard-$k.jsonl"
          envFrom:
            - secretRef:
                name: migration
          volumeMounts:
            - name: migration
              mountPath: /migration
            - name: work
              mountPath: /work
      volumes:
        - name: migration
          persistentVolumeClaim:
            claimName: migration
        - name: work
          emptyDir: {}
