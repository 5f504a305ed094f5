package forgetest

import (
	"maps"
	"strconv"
	"strings"
)

const (
	maxConnectionSize = 100
	cursorPrefix      = "cursor:"
)

// connection is a field that gives a list of nodes of one kind in pages.
func connection(kind string, filters parameters, list func(arguments) []any) method {
	accepted := parameters{"first": aNumber, "last": aNumber, "after": aString}
	maps.Copy(accepted, filters)
	return method{accepted, func(args arguments) any { return connectionPage(kind, list(args), args) }}
}

// connectionOf is a connection that has no filters.
func connectionOf[T, U any](kind string, items []T, convert func(T) U) method {
	return connection(kind, nil, func(arguments) []any { return each(items, convert) })
}

func connectionPage(kind string, all []any, args arguments) any {
	page := node{"__typename": kind + "Connection", "totalCount": len(all)}
	size := args.number("first") + args.number("last")
	switch {
	case args.has("first") && args.has("last"):
		return fieldError("", "Passing both `first` and `last` to paginate the connection is not supported.")
	case !args.has("first") && !args.has("last"):
		// Counting needs no bounds.
		page["nodes"] = fieldError("MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` or `last` value to properly paginate the connection.")
		page["pageInfo"] = page["nodes"]
		return page
	case size < 1 || size > maxConnectionSize:
		return fieldError("EXCESSIVE_PAGINATION", "Requesting %d records on the connection is outside the limit of %d records.", size, maxConnectionSize)
	}

	start := 0
	end := len(all)
	if args.has("after") {
		position, isCursor := strings.CutPrefix(args.text("after"), cursorPrefix)
		skipped, err := strconv.ParseUint(position, 10, 31)
		if !isCursor || err != nil {
			return fieldError("INVALID_CURSOR_ARGUMENTS", "`%s` does not appear to be a valid cursor.", args.text("after"))
		}
		start = min(int(skipped), end)
	}
	if args.has("first") {
		end = min(start+size, end)
	} else {
		start = max(end-size, start)
	}
	info := node{
		"__typename":      "PageInfo",
		"hasPreviousPage": start > 0,
		"hasNextPage":     end < len(all),
		"startCursor":     nil,
		"endCursor":       nil,
	}
	if start < end {
		info["startCursor"] = cursorPrefix + strconv.Itoa(start+1)
		info["endCursor"] = cursorPrefix + strconv.Itoa(end)
	}
	page["nodes"] = all[start:end]
	page["pageInfo"] = info
	return page
}
