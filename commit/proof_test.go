package commit

// The proofs run the real engine on a simulated filesystem, and crash or fail it at every
// call. To see what they cover:
//
//	go test ./commit -run Proof -v | grep -E 'covered|^(ok|FAIL)'
//
// That is about 5,700 crash points and 43,000 states after them, or with -proof.full 28,000
// and 176,000. -proof.long samples far more densely, and needs -timeout 0. -proof.seed picks
// other samples. A failure names the plan, the filesystem, the action and the call.
//
// Crashes (proof_crash_test.go). Each action is stopped before every call that changes or
// syncs something. That state is checked as a kill leaves it, and as power losses do: in all
// ways if there are few, and otherwise with nothing unsynced kept, with all of it, one change
// away from either, and at random. After recovery the tree must be all old or all new, by a
// model that shares no code with the engine, and new if success was reported. For a sample,
// recovery and a rerun are then crashed at every call in turn.
//
// Faults (proof_fault_test.go). Each call fails once or from then on: with EIO or ENOSPC, by
// a short write, in close, or after it took effect. Success must then mean new, and an error
// unchanged unless it asks for recovery.
//
// Damage and other programs (proof_damage_test.go, proof_foreign_test.go). A journal and a
// receipt are cut and changed at every byte, and must be refused. Each file is edited before
// each step and after each kill, and the edit must survive. Only the moment between a file's
// last check and its replacement is left out, which is not promised.
//
// The proofs can fail (proof_barrier_test.go). Each wait for the disk is dropped in turn,
// and the crash test must notice. The sync of a staging directory just before its removal is
// exempt, since the model does not need it. It guards against an fsck that moves the rest of
// a half-removed directory to lost+found, where it would be a hard link to a source file.
