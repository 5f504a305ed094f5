// Package fleet takes one change from a list of remotes to pushed branches and
// pull requests.
//
//	Spec ─▶ fetch ─▶ steps ─▶ Change ─┬─▶ diff, digest ─▶ approval
//	                                  ├─▶ verify
//	                                  └─▶ commit ─▶ push ─▶ pull request
//
// [Migration] does all of that for run, and [PublishCommand] the last line for publish.
// Both give the scheduler a task for each repository. Start reading at
// [repoRun.migrate].
//
// # The commit comes first
//
// What the steps did becomes a git tree on the base: a [Change]. The diff, the
// verified checkout, the approval and the pushed commit are all made from that
// tree, so nothing can get in between them.
//
// # Running again
//
// A repository is known by its remote and base, never by its short name. The
// workspace keeps the latest [Outcome] of each. What a run must know about earlier
// pushes is in the pushed commit itself, so any machine can go on: see package seal.
// [publisher.survey] gathers the facts about a branch and its pull request, package
// lifecycle decides, and [publisher.carryOut] does it.
package fleet
