package secret

import (
	"os"
	"slices"
	"strings"
	"unicode"
)

var (
	// secretEndings end a word of a name, as in PGPASSWORD or npm_config__authToken.
	secretEndings = []string{
		"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "APIKEY", "_PASS", "_PAT", "__AUTH", "MYSQL_PWD",
		"API_KEY", "SECRET_KEY", "ACCESS_KEY", "PRIVATE_KEY", "SIGNING_KEY", "ENCRYPTION_KEY", "DEPLOY_KEY", "SSH_KEY", "MASTER_KEY",
	}
	// aboutSecret are last words that say what a secret is like, or where it is kept.
	aboutSecret = []string{
		"FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "HOST", "REGION", "PROJECT", "ARN", "ID", "NAME", "USER", "USERNAME",
		"TYPE", "HEADER", "PREFIX", "ISSUER", "AUDIENCE", "SCOPE", "SOURCE", "PROVIDER", "BACKEND", "HELPER", "COMMAND", "CMD",
		"TTL", "EXPIRY", "EXPIRATION", "LIFETIME", "TIMEOUT", "LENGTH", "LIMIT", "COUNT", "ENABLED",
	}
)

// saysSecret judges by a name. One that goes on after the telling word, as
// NPM_TOKEN_PROD and TOKEN_ALGORITHM do, leaves it to the value.
func saysSecret(name, value string) bool {
	name = strings.ToUpper(strings.TrimRight(name, "0123456789"))
	lastWord := name[strings.LastIndex(name, "_")+1:]
	endsWord := func(ending string) bool { return strings.Contains(name+"_", ending+"_") }
	endsName := func(ending string) bool { return strings.HasSuffix(name, ending) }
	if slices.ContainsFunc(secretEndings, endsName) {
		return true
	}
	return slices.ContainsFunc(secretEndings, endsWord) && !slices.Contains(aboutSecret, lastWord) && !isIdentifier(value)
}

// isIdentifier knows such values as node_modules and HMAC-SHA256.
func isIdentifier(value string) bool {
	digits := 0
	for _, r := range value {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	hasOneCase := value == strings.ToLower(value) || value == strings.ToUpper(value)
	return hasOneCase && digits <= 3
}

// placeholders stand where no real secret is needed, and in much other text.
var placeholders = []string{
	"password", "changeme", "changeit", "placeholder", "undefined", "disabled", "required", "optional", "anonymous",
	"postgres", "postgresql", "localhost", "development", "production", "x-oauth-basic", "x-access-token",
}

// isOrdinary reports whether a line of a variable is no secret, whatever its name says.
func isOrdinary(line, variable string) bool {
	lower := strings.ToLower(line)
	isNamesake := strings.Contains(strings.ToLower(variable), lower) // RABBITMQ_PASSWORD=rabbitmq
	isArmour := strings.HasPrefix(line, "-----") && strings.Count(line, "-----") == 2
	return len(line) < shortest || slices.Contains(placeholders, lower) || isNamesake || isArmour || namesFile(line)
}

func namesFile(text string) bool {
	if !strings.ContainsAny(text, `./\`) {
		return false
	}
	_, err := os.Lstat(text)
	return err == nil
}
