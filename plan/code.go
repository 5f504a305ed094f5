package plan

import "slices"

// Code names a kind of failure. It is an error so that errors.Is can test an
// [Error] for it.
type Code string

// The error codes. [Code.Meaning] describes each.
const (
	ErrJSONEncoding           Code = "JSON_ENCODING"
	ErrSchemaMismatch         Code = "SCHEMA_MISMATCH"
	ErrInvalidPlan            Code = "INVALID_PLAN"
	ErrBasePlanInvalid        Code = "BASE_PLAN_INVALID"
	ErrUnsafePath             Code = "UNSAFE_PATH"
	ErrOperationConflict      Code = "OPERATION_CONFLICT"
	ErrExtensionConflict      Code = "EXTENSION_CONFLICT"
	ErrUnsafeNumber           Code = "UNSAFE_NUMBER"
	ErrNotTextOnly            Code = "NOT_TEXT_ONLY"
	ErrPlanTooLarge           Code = "PLAN_TOO_LARGE"
	ErrEvidenceTooLarge       Code = "EVIDENCE_TOO_LARGE"
	ErrEvidenceMalformed      Code = "EVIDENCE_MALFORMED"
	ErrEvidenceMissing        Code = "EVIDENCE_MISSING"
	ErrEvidenceInvalid        Code = "EVIDENCE_INVALID"
	ErrFingerprintMismatch    Code = "FINGERPRINT_MISMATCH"
	ErrProducerFailed         Code = "PRODUCER_FAILED"
	ErrNotApproved            Code = "NOT_APPROVED"
	ErrInvalidRoot            Code = "INVALID_ROOT"
	ErrInvalidOptions         Code = "INVALID_OPTIONS"
	ErrRootBusy               Code = "ROOT_BUSY"
	ErrRecoveryRequired       Code = "RECOVERY_REQUIRED"
	ErrPathExists             Code = "PATH_EXISTS"
	ErrPathMissing            Code = "PATH_MISSING"
	ErrPathEscape             Code = "PATH_ESCAPE"
	ErrSymlinkNotAllowed      Code = "SYMLINK_NOT_ALLOWED"
	ErrCrossFilesystem        Code = "CROSS_FILESYSTEM"
	ErrNotRegularFile         Code = "NOT_REGULAR_FILE"
	ErrHardlinkNotAllowed     Code = "HARDLINK_NOT_ALLOWED"
	ErrReadOnlyFile           Code = "READ_ONLY_FILE"
	ErrSourceTooLarge         Code = "SOURCE_TOO_LARGE"
	ErrTransactionTooLarge    Code = "TRANSACTION_TOO_LARGE"
	ErrNonUTF8Source          Code = "NON_UTF8_SOURCE"
	ErrSourceHashMismatch     Code = "SOURCE_HASH_MISMATCH"
	ErrConcurrentModification Code = "CONCURRENT_MODIFICATION"
	ErrEditRejected           Code = "EDIT_REJECTED"
	ErrStageFailed            Code = "STAGE_FAILED"
	ErrDurabilityFailed       Code = "DURABILITY_FAILED"
	ErrCommitFailed           Code = "COMMIT_FAILED"
	ErrVerifyFailed           Code = "VERIFY_FAILED"
	ErrRollbackFailed         Code = "ROLLBACK_FAILED"
	ErrJournalCorrupt         Code = "JOURNAL_CORRUPT"
	ErrUndoNotFound           Code = "UNDO_NOT_FOUND"
	ErrUndoConflict           Code = "UNDO_CONFLICT"
	ErrUndoStoreFull          Code = "UNDO_STORE_FULL"
	ErrUndoCorrupt            Code = "UNDO_CORRUPT"
	ErrUndoFailed             Code = "UNDO_FAILED"
	ErrWorkerPanicked         Code = "WORKER_PANICKED"
	ErrCancelled              Code = "CANCELLED"
	ErrIO                     Code = "IO"
	ErrCommandFailed          Code = "COMMAND_FAILED"
	ErrCloneFailed            Code = "CLONE_FAILED"
	ErrAlreadyBroken          Code = "ALREADY_BROKEN"
	ErrPushRejected           Code = "PUSH_REJECTED"
	ErrBranchDiverged         Code = "BRANCH_DIVERGED"
	ErrForgeFailed            Code = "FORGE_FAILED"
	ErrNothingToChange        Code = "NOTHING_TO_CHANGE"
	ErrPartialChange          Code = "PARTIAL_CHANGE"
	ErrOutdatedRun            Code = "OUTDATED_RUN"
	ErrInvalidVariable        Code = "INVALID_VARIABLE"
	ErrSecretAdded            Code = "SECRET_ADDED"
)

type codeRow struct {
	code    Code
	meaning string
}

var codeTable = []codeRow{
	{ErrJSONEncoding, "not JSON, a repeated name, bad UTF-8 or a lone surrogate"},
	{ErrSchemaMismatch, "schemaVersion is missing or unknown"},
	{ErrInvalidPlan, "a member is missing, unknown or of the wrong type"},
	{ErrBasePlanInvalid, "a text edit breaks a rule; see the reason"},
	{ErrUnsafePath, "a path is not portable, or could leave the root"},
	{ErrOperationConflict, "two operations claim one path"},
	{ErrExtensionConflict, "an extension has the name of a member of the format"},
	{ErrUnsafeNumber, "negative zero, or a magnitude above 2^53-1"},
	{ErrNotTextOnly, "only a plan of modify operations has a legacy form"},
	{ErrPlanTooLarge, "the plan exceeds a limit"},
	{ErrEvidenceTooLarge, "the evidence exceeds a limit"},
	{ErrEvidenceMalformed, "evidence has the wrong type"},
	{ErrEvidenceMissing, "evidence that the planner profile needs is absent"},
	{ErrEvidenceInvalid, "evidence breaks another rule"},
	{ErrFingerprintMismatch, "a job's fingerprint is not its plan's"},
	{ErrProducerFailed, "the program that makes the plans failed, and wrote why"},
	{ErrNotApproved, "no review or approved report has this change for this root or repository"},
	{ErrInvalidRoot, "the root is missing or is not a directory"},
	{ErrInvalidOptions, "an option or argument has no meaning"},
	{ErrRootBusy, "another process holds the root's lock"},
	{ErrRecoveryRequired, "the root holds an unfinished transaction"},
	{ErrPathExists, "a destination is occupied"},
	{ErrPathMissing, "a source does not exist"},
	{ErrPathEscape, "a job's root lies outside the base directory"},
	{ErrSymlinkNotAllowed, "a path goes through a symbolic link, or names one where the plan expects a file"},
	{ErrCrossFilesystem, "a path lies on another filesystem than the root"},
	{ErrNotRegularFile, "a source is a directory or a special file"},
	{ErrHardlinkNotAllowed, "a source has more than one name"},
	{ErrReadOnlyFile, "a source or its directory may not be written"},
	{ErrSourceTooLarge, "a source exceeds a limit"},
	{ErrTransactionTooLarge, "the sources, outputs, backups or journal of a plan exceed a limit"},
	{ErrNonUTF8Source, "a file to edit is not UTF-8"},
	{ErrSourceHashMismatch, "a source is not the file that the plan was made for"},
	{ErrConcurrentModification, "another program changed a path during the transaction"},
	{ErrEditRejected, "an edit does not fit its file; see the reason"},
	{ErrStageFailed, "an output, backup or journal could not be written"},
	{ErrDurabilityFailed, "a sync failed"},
	{ErrCommitFailed, "a path could not be replaced"},
	{ErrVerifyFailed, "the verification failed or timed out"},
	{ErrRollbackFailed, "a path could not be restored"},
	{ErrJournalCorrupt, "the journal is damaged or of an unknown version"},
	{ErrUndoNotFound, "the root has no receipt with that id"},
	{ErrUndoConflict, "a path or backup differs from the receipt"},
	{ErrUndoStoreFull, "the root's undo store has no room"},
	{ErrUndoCorrupt, "the receipt is damaged or of an unknown version"},
	{ErrUndoFailed, "an undo could not be carried out"},
	{ErrWorkerPanicked, "a bug in wvbatch stopped a worker"},
	{ErrCancelled, "the work was interrupted"},
	{ErrIO, "a file or stream could not be read or written"},
	{ErrCommandFailed, "a codemod's command failed or timed out"},
	{ErrCloneFailed, "the repository could not be fetched"},
	{ErrAlreadyBroken, "the verify command fails without the change too"},
	{ErrPushRejected, "the remote did not take the push"},
	{ErrBranchDiverged, "the branch holds someone else's work"},
	{ErrForgeFailed, "a request about a pull request failed"},
	{ErrNothingToChange, "the record holds no plan, because its producer found nothing to change"},
	{ErrPartialChange, "the change leaves work undone, so it was not pushed"},
	{ErrOutdatedRun, "the repository has no finished run of the migration as it is now"},
	{ErrInvalidVariable, "a variable has no value for this repository, or one that does not fit its place"},
	{ErrSecretAdded, "the change writes a token or a password into a file"},
}

// Codes lists every error code.
func Codes() []Code {
	codes := make([]Code, len(codeTable))
	for i, row := range codeTable {
		codes[i] = row.code
	}
	return codes
}

// Meaning says in a few words when the code is given.
func (c Code) Meaning() string {
	if i := slices.IndexFunc(codeTable, func(row codeRow) bool { return row.code == c }); i >= 0 {
		return codeTable[i].meaning
	}
	return ""
}

// Error returns the code's name.
func (c Code) Error() string { return string(c) }
