package secret

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const token = `made/up+"token"-0123456789`

func TestWhichVariablesAreSecret(t *testing.T) {
	secret := slices.Concat(forgeTokenNames(), strings.Fields(`NPM_TOKEN CLIENT_SECRET DB_PASSWORD PGPASSWORD npm_config__authToken NPM_CONFIG__AUTH
		AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE OPENAI_API_KEY SSH_PRIVATE_KEY AZURE_DEVOPS_EXT_PAT MYSQL_PWD TOKEN TOKEN2 NPM_TOKEN_PROD`))
	plain := strings.Fields(`PWD OLDPWD PATH SSH_AUTH_SOCK AWS_ACCESS_KEY_ID GIT_CONFIG_KEY_0 CACHE_KEY MAX_TOKENS TOKENIZERS_PARALLELISM
		NPM_TOKEN_FILE ACTIONS_ID_TOKEN_REQUEST_URL PASSWORD_STORE_DIR SECRET_NAME GIT_ASKPASS`)
	for _, name := range slices.Concat(secret, plain) {
		masked := fromEnvironment([]string{name + "=" + token}).mask(token) == Stars
		if masked != slices.Contains(secret, name) {
			t.Errorf("%s: masked is %v", name, masked)
		}
	}
}

func TestOrdinaryValuesAreNotSecret(t *testing.T) {
	here, _ := os.Getwd()
	for _, value := range []string{"", "true", "1234567", "  true    ", "Password", "postgres", "rabbitmq", here, "-----END KEY-----"} {
		if s := fromEnvironment([]string{"RABBITMQ_PASSWORD=" + value}); s.longest > 0 {
			t.Errorf("%q is a secret", value)
		}
	}
}

func TestSettingsAboutSecretsAreNotSecret(t *testing.T) {
	for _, entry := range []string{
		"SECRET_DETECTION_EXCLUDED_PATHS=node_modules", "TOKEN_ALGORITHM=HMAC-SHA256", "GOOGLE_APPLICATION_CREDENTIALS=secret_test.go",
	} {
		if s := fromEnvironment([]string{entry}); s.longest > 0 {
			t.Errorf("%s is a secret", entry)
		}
	}
}

func TestMasking(t *testing.T) {
	s := fromEnvironment([]string{
		"A_TOKEN= " + token + "\r\n", "B_TOKEN=0123456789-and-more", "SSH_KEY=-----BEGIN KEY-----\nfirst-line\nsecond-line\n",
		"GOPROXY=https://me:in%2Fa-url@proxy.test,direct", "DATABASE_URL=postgres://postgres:postgres@db/x",
		"GIT_CONFIG_KEY_0=url.https://bot:in-a-setting@h/.insteadOf",
	})
	for text, want := range map[string]string{
		"a " + token + " b " + token:     "a *** b ***",
		token + "-and-more!":             "***!",
		strconv.Quote(token):             `"***"`,
		"?key=" + url.QueryEscape(token): "?key=***",
		"+first-line\r\n+second-line\n":  "+***\r\n+***\n",
		"in/a-url in%2Fa-url":            "*** ***",
		"in-a-setting":                   "***",
		"postgres -----BEGIN KEY-----":   "postgres -----BEGIN KEY-----",
		token[:len(token)-1]:             token[:len(token)-1],
	} {
		if got := s.mask(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for _, user := range []string{"", "a:", "me:", "bot:"} {
		if got := s.mask(base64.StdEncoding.EncodeToString([]byte(user + token + "\n"))); len(got) > 16 {
			t.Errorf("in base 64 after %q: %s", user, got)
		}
	}
	for _, wide := range []string{"\x00" + strings.Join(strings.Split(token, ""), "\x00"), strings.Join(strings.Split(token, ""), "\x00") + "\x00"} {
		if got := strings.Trim(s.mask(wide), "\x00"); got != Stars {
			t.Errorf("in UTF-16: %q", got)
		}
	}
}

func TestOtherSpellings(t *testing.T) {
	s := fromEnvironment([]string{
		`DB_PASSWORD=mäde!up('pw')&/ 01`, "REGISTRY_CREDENTIALS=bot:after-the-user", "NPM_TOKEN=npm_0123456789abcdefghijklmnopqrstuvwxyz",
		`GOOGLE_CREDENTIALS={"type": "service_account", "private_key": "-----BEGIN KEY-----\nin-the-member\n", "auths": {"h": {"auth": "further-down"}}}`,
	})
	for _, text := range []string{
		"m%C3%A4de%21up%28%27pw%27%29%26/%2001", "m%C3%A4de!up('pw')%26%2F%2001", `m\u00e4de!up('pw')&/ 01`, `mäde!up('\''pw'\'')&/ 01`,
		"after-the-user", "in-the-member", "further-down",
	} {
		if got := s.mask(text); got != Stars {
			t.Errorf("%s: got %s", text, got)
		}
	}
	if got := s.mask(`"type": "service_account",`); strings.Contains(got, Stars) {
		t.Errorf("got %s", got)
	}
	for indent := range 60 {
		digits := base64.StdEncoding.EncodeToString([]byte(strings.Repeat(" ", indent) + "npm_0123456789abcdefghijklmnopqrstuvwxyz" + strings.Repeat(" ", 20)))
		if wrapped := digits[:76] + "\n" + digits[76:]; s.mask(wrapped) == wrapped {
			t.Errorf("not found in %q", wrapped)
		}
	}
}

func TestMaskLogins(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:p@ss@host/a@b":      "https://***@host/a@b",
		"at 'HTTP://token@host:1/x' or": "at 'HTTP://***@host:1/x' or",
		"ssh://git@host/x":              "ssh://git@host/x",
		"ftp://me:pw@host/x":            "ftp://***@host/x",
		"git@host:x":                    "git@host:x",
	} {
		if got := MaskLogins(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// draw returns some spellings, and a text that is full of them and of their parts.
func draw(random *rand.Rand, size int) (s *set, spellings []string, text string) {
	s = newSet()
	for range 1 + random.IntN(4) {
		letters := make([]byte, shortest+random.IntN(30))
		for i := range letters {
			letters[i] = "abc"[random.IntN(3)]
		}
		spellings = append(spellings, string(letters))
		s.add([]string{string(letters)}, Value{})
	}
	var whole strings.Builder
	for whole.Len() < size {
		one := spellings[random.IntN(len(spellings))]
		whole.WriteString([]string{one, one[random.IntN(len(one)):], one[:random.IntN(len(one))], " "}[random.IntN(4)])
	}
	return s, spellings, whole.String()
}

func TestFindAgreesWithAPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		s, spellings, text := draw(random, random.IntN(200))
		var got, want []string
		for _, m := range s.find([]byte(text)) {
			got = append(got, fmt.Sprint(m.start, m.end))
		}
		for start := range text {
			for _, spelling := range spellings {
				if strings.HasPrefix(text[start:], spelling) {
					want = append(want, fmt.Sprint(start, start+len(spelling)))
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %q, want %q", spellings, text, got, want)
		}
	}
}

func TestAWriterMasksHoweverItIsFed(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 300 {
		size, mostAtOnce := 300, 20
		if round%30 == 0 { // one line that is too long to hold back
			size, mostAtOnce = 300_000, 5000
		}
		s, _, text := draw(random, size)
		if round%2 == 1 {
			text = strings.ReplaceAll(text, " ", "\n")
		}
		var out strings.Builder
		w := &Writer{to: &out, secrets: s}
		for rest := text; rest != ""; {
			n, _ := w.Write([]byte(rest[:min(len(rest), 1+random.IntN(mostAtOnce))]))
			rest = rest[n:]
		}
		if len(w.line) > 100_000 {
			t.Fatalf("it holds back %d bytes", len(w.line))
		}
		_ = w.Flush()
		// Secrets that overlap may get stars of their own at a cut.
		if got, want := strings.ReplaceAll(out.String(), Stars, ""), strings.ReplaceAll(s.mask(text), Stars, ""); got != want {
			t.Fatalf("round %d: %d bytes are shown, want %d", round, len(got), len(want))
		}
	}
}

func BenchmarkFind(b *testing.B) {
	source, err := os.ReadFile("secret_test.go")
	if err != nil {
		b.Fatal(err)
	}
	for _, count := range []int{1, 20, 2000} {
		var environment []string
		for i := range count {
			environment = append(environment, fmt.Sprintf("TOKEN%d=%x%x", i, rand.Uint64(), rand.Uint64()))
		}
		s := fromEnvironment(environment)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				s.find(source)
			}
		})
	}
}
