package secret_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
)

// secretCases are members of a card, with the secret between « and ».
var secretCases = []struct{ path, members string }{
	{"$.url", `"url":"https://user:«password»@a.example/a2a"`},
	{"$.url", `"url":"https://me:«zz»@a.example"`},
	{"$.url", `"url":"https://:«letmein»@a.example"`},
	{"$.url", `"url":"https://me:«p@ss/w0rd»@a.example"`},
	{"$.url", `"url":"https://me:«pa/ss#word»@a.example"`},
	{"$.url", `"url":"https://me:«31337»@a.example:8443"`},
	{"$.url", `"url":"https://«9f8e7d6c5b4a39281706»@a.example"`},
	{"$.url", `"url":"https://«9f8e7d6c5b4a39281706»:x-oauth-basic@a.example"`},
	{"$.url", `"url":"https:\/\/me:«letmein»\u0040a.example"`},
	{"$.url", `"url":"me:«letmein»@a.example:443"`},
	{"$.url", `"url":"https://a.example/?token=«zzz»"`},
	{"$.url", `"url":"/a2a?token=«letmein»"`},
	{"$.url", `"url":"https://a.example/?v=1&Access-Token=«opensesame»&w=2"`},
	{"$.url", `"url":"https://a.example/#access_token=«opensesame»"`},
	{"$.url", `"url":"https://a.example/?key=«banana»"`},
	{"$.url", `"url":"https://a.example/?auth=«banana»"`},
	{"$.url", `"url":"https://a.example/?apikey=«banana»"`},
	{"$.url", `"url":"https://a.example/?api%5Fkey=«banana»"`},
	{"$.url", `"url":"https://a.example/?pwd=«4711»"`},
	{"$.url", `"url":"https://a.example/?subscription-key=«banana»"`},
	{"$.url", `"url":"https://a.example/api?code=«Zm9vYmFyYmF6cXV4MTIzNDU2»=="`},
	{"$.url", `"url":"https://a.example/a;jsessionid=«BANANA»"`},
	{"$.url", `"url":"https://a.example/?next=https%3A%2F%2Fb.example%2F%3Ftoken%3D«banana»"`},
	{"$.iconUrl", `"iconUrl":"https://a.example/i.png?sv=2022-11-02&sp=r&sig=«kq%2Fzz»"`},
	{"$.iconUrl", `"iconUrl":"https://a.example/i.png?X-Amz-Expires=60&X-Amz-Signature=«deadbeef»"`},
	{"$.provider.url", `"provider":{"organization":"o","url":"https://hooks.slack.com/services/T01/B02/«a1B2c3D4e5F6»"}`},
	{"$.x", `"x":"https://hooks.slack.com/triggers/T01/42/«a1B2c3D4e5F6»"`},
	{"$.x", `"x":"https://acme.webhook.office.com/webhookb2/1a@2b/IncomingWebhook/«9f8e7d6c5b4a39281706»/3c"`},
	{"$.x", `"x":"https://discord.com/api/v10/webhooks/42/«a1B2c3D4e5F6»"`},
	{"$.x", `"x":"https://open.feishu.cn/open-apis/bot/v2/hook/«6dae42f8-4368-4678»"`},
	{"$.url", `"url":"https://hooks.zapier.com/hooks/catch/42/«a1b2c3d»/"`},
	{"$.description", `"description":"Calls https://maker.ifttt.com/trigger/done/with/key/«a1B2c3D4e5F6g7H8-i9» at the end."`},
	{"$.url", `"url":"https://a.example/api-key/«9f8e7d6c5b4a39281706»/a2a"`},
	{"$.url", `"url":"https://a.example/a2a/secret/«9f8e7d6c5b4a39281706»"`},
	{"$.url", `"url":"https://a.example/«ghp_a1B2c3D4e5F6g7H8i9J0k1L2»/a2a"`},
	{"$.supportedInterfaces[0].url", `"supportedInterfaces":[{"url":"wss://a.example/?jwt=«banana»"}]`},
	{"$.apiKey", `"apiKey":"«banana»"`},
	{"$.api_key", `"api_key":"«my-secret-key»"`},
	{"$.OPENAI_API_KEY", `"OPENAI_API_KEY":"«banana»"`},
	{"$.token", `"token":"«letmein»"`},
	{"$.password", `"password":«471108»`},
	{"$.password", `"password":"«correct horse battery staple»"`},
	{"$.x.clientSecret", `"x":{"clientSecret":"«swordfish»"}`},
	{"$.x.secret_value", `"x":{"secret_value":"«swordfish»"}`},
	{"$.x.password", `"x":{"password":"«(sword)fish»","secret":"[hidden]"}`},
	{"$.x.apiKeys[1]", `"x":{"apiKeys":["optional","«9f8e7d6c5b4a»"]}`},
	{"$.x.apiKey.value", `"x":{"apiKey":{"value":"«banana»"}}`},
	{"$.x.privateKey", `"x":{"privateKey":"0x«` + strings.Repeat("4c0883a6", 8) + `»"}`},
	{"$.x.d", `"x":{"d":"«nWGxne_9WmC6hEr0kuwsxERJ»","kty":"OKP","x":"11qYAYKxCrfVS_7TyWQHOg7h"}`},
	{"$.x.db", `"x":{"db":"Server=db;Uid=me;Password=«swordfish»;"}`},
	{"$.securitySchemes.k.value", `"securitySchemes":{"k":{"value":"«banana»","type":"apiKey","in":"header","name":"X-Acme"}}`},
	{"$.securitySchemes.k.key", `"securitySchemes":{"k":{"type":"apiKey","key":"«9f8e7d6c5b4a»"}}`},
	{"$.authentication.credentials", `"authentication":{"schemes":["bearer"],"credentials":"«opensesame»"}`},
	{"$.authentication.credentials", `"authentication":{"schemes":["basic"],"credentials":"admin:«swordfish»"}`},
	{"$.authentication.credentials", `"authentication":{"credentials":"{\"in\":\"header\",\"apiKey\":\"«banana»\"}"}`},
	{"$.authentication.credentials", `"authentication":{"credentials":"{\"key\":\"«9f8e7d6c5b4a»\"}"}`},
	{"$.authentication.credentials", `"authentication":{"credentials":"X-API-Key: «banana»"}`},
	{"$.capabilities.extensions[0].params.headers.Authorization", `"capabilities":{"extensions":[{"uri":"u:x","params":{"headers":{"Authorization":"Bearer «banana»"}}}]}`},
	{`$.headers["X-Acme-Key"]`, `"headers":{"X-Acme-Key":"«banana»"}`},
	{"$.headers.Cookie", `"headers":{"Cookie":"sid=«banana»; theme=dark"}`},
	{"$.headers[0].value", `"headers":[{"name":"X-Auth-Token","value":"«banana»"}]`},
	{"$.headers[0]", `"headers":["Authorization: Bearer «banana»"]`},
	{"$.headers[0][1]", `"headers":[["Authorization","Bearer «banana»"]]`},
	{"$.x.extraHeaders[1][1]", `"x":{"extraHeaders":[["Accept","text/plain"],["X-API-Key","«banana»"]]}`},
	{"$.headers[0][1]", `"headers":[["Cookie","sid=«banana»; theme=dark"]]`},
	{"$.rawHeaders[3]", `"rawHeaders":["Accept","text/plain","Authorization","Bearer «banana»"]`},
	{"$.metadata[0][1]", `"metadata":[["authorization","Bearer «banana»"]]`},
	{"$.env[0][1]", `"env":[["API_KEY","«9f8e7d6c5b4a39281706»"]]`},
	{"$.x.scopes.read.clientSecret", `"x":{"scopes":{"read":{"clientSecret":"«swordfish»"}}}`},
	{"$.x.scopes[0].password", `"x":{"scopes":[{"name":"read","password":"«swordfish»"}]}`},
	{"$.x.scopes.client_secret", `"x":{"scopes":{"client_secret":"«9f8e7d6c5b4a39281706»"}}`},
	{"$.serverList[0].apiKey", `"serverList":[{"apiKey":"«banana»"}]`},
	{"$.webhook.signature.secret", `"webhook":{"signature":{"algorithm":"hmac-sha256","secret":"«swordfish»"}}`},
	{"$.proof.privateKey", `"proof":{"privateKey":"«9f8e7d6c5b4a»"}`},
	{"$.security[0].apiKey[0]", `"security":[{"apiKey":["«9f8e7d6c5b4a39281706»"]}]`},
	{"$.x.privateKeyHex", `"x":{"privateKeyHex":"«9f8e7d6c5b4a»"}`},
	{"$.x.SecretString", `"x":{"SecretString":"«9f8e7d6c5b4a»"}`},
	{"$.x.API_KEY_PROD", `"x":{"API_KEY_PROD":"«9f8e7d6c5b4a»"}`},
	{"$.x.apiKeyList[0]", `"x":{"apiKeyList":["«9f8e7d6c5b4a»"]}`},
	{"$.x.GITHUB_PAT", `"x":{"GITHUB_PAT":"«9f8e7d6c5b4a»"}`},
	{"$.x.args[2]", `"x":{"args":["serve","--api-key","«9f8e7d6c5b4a»"]}`},
	{"$.description", `"description":"Run acme --token «a1B2c3D4e5F6» first."`},
	{"$.description", `"description":"Try curl -u admin:«a1B2c3D4e5F6» https://a.example"`},
	{"$.description", `"description":"Try curl --user 'admin:«a1B2c3D4e5F6»' https://a.example"`},
	{"$.description", `"description":"Log in with password: «hunter2»."`},
	{"$.description", `"description":"The API key is «9f8e7d6c5b4a»; keep it safe."`},
	{"$.description", `"description":"Reads postgres://app:«swordfish»@db/main nightly."`},
	{"$.description", `"description":"Send Basic «YWRtaW46cHc=» with each call."`},
	{"$.description", `"description":"Uses «AKIAQ7W8E9R0T1Y2U3I4»."`},
	{"$.description", `"description":"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n«MIIEowIBAAKCAQEA7bq98»\n-----END RSA PRIVATE KEY-----"`},
	{"$.skills[0].examples[0]", `"skills":[{"id":"x","examples":["curl -H 'Authorization: Bearer «a1B2c3D4e5F6»' https://a.example"]}]`},
	{"$.skills[0].examples[0]", `"skills":[{"id":"x","examples":["{\"api_key\": \"«a1B2c3D4e5F6»\"}"]}]`},
}

var harmlessCases = []string{
	`"url":"https://a.example/agents/9f8e7d6c5b4a39281706/a2a","x":["https://a.example/token/EPjFWdd5AufqSSqeM2qN1xzybapC8G4w","https://a.example/api-keys/9f8e7d6c5b4a39281706"]`,
	`"x":["https://a.example/docs/api-key/getting-started-guide","https://hooks.zapier.com/hooks/catch/{id}/","https://api.slack.com/services/overview"]`,
	`"headers":[["Authorization","Bearer <token>"],["X-API-Key","required"],["Accept","text/plain"]],"x":[["password","argon2id"],["token","USDC"]]`,
	`"allowedHeaders":["Authorization","Content-Type","X-API-Key","X-B3-TraceId"],"exposedHeaders":["Cookie","Accept"]`,
	`"scopes":{"secret":"Manage","api_key":["s3read"],"read:token":{"description":"Reads tokens"}}`,
	`"description":"Send your API key as a Bearer token. Password: required. The token is JWT-based, secret: base64-encoded; token: ERC20."`,
	`"description":"Call https://a.example/?token=mytoken or postgres://user:password@host/db, with Authorization: Bearer <token>."`,
	`"description":"Finds -----BEGIN PRIVATE KEY----- headers, sk-learn-model-selection, sk-... keys and AKIA prefixes. Basic auth/OAuth2."`,
	`"description":"The API key is SHA256-hashed. Set api_key=$ACME_KEY. Basic HTML5 checks, key: ISO8601. 密码: 至少8个字符abc"`,
	`"url":"https://a.example:8443/@me/token?tenant=acme&auth=oauth2&token={token}&key=YOUR_KEY&pageToken=a1b2c3d4&code=US"`,
	`"url":"https://me@a.example/?api_key=&token=%7Btoken%7D&max_tokens=4096"`,
	`"url":"https://${USER}:${PASSWORD}@[2001:db8::1]:443/?token=USDC"`,
	`"url":"a.example:443","provider":{"url":"mailto:ops@a.example"}`,
	`"documentationUrl":"https://a.example/docs?key=getting-started#api-key"`,
	`"apiKey":"X-Acme-Key","accessToken":"Authorization","secret":"ACME_CLIENT_SECRET","password":"string","token":"required"`,
	`"apiKey":"<key>","accessToken":"{{token}}","secret":"********","password":"your-password","token":"REPLACE_ME","x":{"apiKey":"sk-xxxxxxxxxxxxxxxxxxxxxx"}`,
	`"apiKey":"Ask the platform team for one.","password":"the password of your account","secret":"用户的密钥","token":"https://a.example/oauth/token"`,
	`"apiKey":true,"password":null,"secret":"","maxToken":4096,"requiresApiKey":"sometimes","passwordPolicy":"12chars+1digit"`,
	`"secret":"arn:aws:secretsmanager:eu-west-1:123456789012:secret:a1b2","apiKey":"env:KEY","password":"/run/secrets/db","credentials":"ops@a.example"`,
	`"apiKeyHeader":"X-Key1","tokenUrl":"https://a.example/t0ken","keyId":"a1b2c3d4e5","key":"a1b2c3d4e5","cacheKey":"a1b2c3d4e5"`,
	`"auth":{"publicKey":"9f8e7d6c5b4a9f8e7d6c5b4a","key":"MCowBQYDK2VwAyEAmkSQNeLBAltBCfr39EG25OAVXyOH0zdzFQO+4/+dSig=","jwk":{"kty":"OKP","x":"11qYAYKxCrfVS_7TyWQHOg7h"}}`,
	`"auth":"Bearer JWT","authorization":"rbac","authentication":{"schemes":["ApiKey"],"credentials":"{\"in\":\"header\",\"name\":\"X-API-Key\"}"}`,
	`"headers":{"Authorization":"Bearer <token>","X-API-Key":"required","Content-Type":"application/json"}`,
	`"pay":{"network":"solana","token":"EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"},"token":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","tokens":["USDC","wstETH"]`,
	`"security":[{"apiKey":["tasks:read","s3read"]}],"x":{"scopes":{"read:secret":"Read","token":"Mint"}}`,
	`"signatures":[{"protected":"eyJhbGciOiJFUzI1NiJ9","signature":"sk-q7w8e9r0t1y2u3i4o5p6a7s8d9f0g1h2j3k4"}]`,
	`"description":"Run acme --token TOKEN --password to log in, curl -u user:password, curl -u me:$API_KEY or docker run -u 1000:1000."`,
	`"args":["--api-key","${KEY}","--token","--sha256sum","--key-id","a1b2c3d4e5"],"tags":["password","argon2id"]`,
	`"publicKeyHex":"9f8e7d6c5b4a","tokenList":["EPjFWdd5AufqSSqeM2qN1xzybapC8G4w"],"apiKeyProd":"pending","cacheKeyString":"a1b2c3d4e5"`,
	`"securityRequirements":[{"schemes":{"apiKey":{"list":["s3read"]}}}],"security":[{"accessToken":["6dae42f8-4368-4678-94ff-3960e28e3630/.default"]}]`,
	`"attestation":{"credential":"eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.q7w8e9r0t1y2u3i4o5p6","key":"9f8e7d6c5b4a"}`,
	`"attestation":"eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.q7w8e9r0t1y2u3i4o5p6"`,
}

// marked returns the card with its marks removed, and the text between them.
func marked(members string) (card []byte, value string) {
	before, rest, _ := strings.Cut(members, "«")
	value, after, _ := strings.Cut(rest, "»")
	return []byte(`{"name":"a",` + before + value + after + "}"), value
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(fmt.Sprint(err), part) }) {
		t.Errorf("got error %v, want one with each of %q", err, parts)
	}
}

func TestASecretIsRefusedByItsPathAndMasked(t *testing.T) {
	for _, tc := range secretCases {
		card, value := marked(tc.members)
		err := secret.Check(card)
		if !errors.Is(err, secret.ErrFound) || !strings.Contains(err.Error(), " at "+tc.path+";") {
			t.Errorf("%s: got %v, want a secret at %s", card, err, tc.path)
			continue
		}
		if strings.Contains(strings.Replace(err.Error(), "a password in", "", 1), value) {
			t.Errorf("the error repeats the secret: %v", err)
		}
		masked := secret.Mask(card)
		if bytes.Contains(masked, []byte(value)) || !jsontext.Value(masked).IsValid() || secret.Check(masked) != nil {
			t.Errorf("%s is masked as %s", card, masked)
		}
		found := agentcard.Lint(card, agentcard.LintOptions{})[0].Findings
		if !slices.ContainsFunc(found, func(f agentcard.Finding) bool {
			return f.Severity == agentcard.SeverityError && f.Rule == "secret" && strings.HasPrefix(f.Path, tc.path)
		}) {
			t.Errorf("%s: Lint finds %v", card, found)
		}
	}
}

func TestProsePlaceholdersHeaderNamesAndPublicKeysAreNoSecrets(t *testing.T) {
	for _, members := range harmlessCases {
		card, _ := marked(members)
		if masked := secret.Mask(card); secret.Check(card) != nil || !bytes.Equal(masked, card) {
			t.Errorf("%s\nis masked as\n%s", card, masked)
		}
	}
}

func TestASecretIsFoundInEveryEncodingAndInTheServedCard(t *testing.T) {
	const card = "{\r\n  \"name\": \"Café\",\r\n  \"URL\": \"https://me:swordfish@a.example\"\r\n}\r\n"
	read, err := agentcard.Read([]byte(card))
	if err != nil {
		t.Fatal(err)
	}
	served, err := read.Serve(agentcard.Placement{})
	if err != nil {
		t.Fatal(err)
	}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(card)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(card)
	wantError(t, secret.Check(served), "$.supportedInterfaces[0].url", "$.url")
	for _, text := range []string{card, "\ufeff" + card, little, big} {
		wantError(t, secret.Check([]byte(text)), "a password in a URL at $.URL")
		if got, want := string(secret.Mask([]byte(text))), strings.Replace(card, "swordfish", "REDACTED", 1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMaskedKeysStayDistinctAndOutOfPaths(t *testing.T) {
	card := []byte(`{"name":"a","x":{"sk-a1b2c3d4e5f6g7h8i9":{"password":"swordfish"},"sk-z1b2c3d4e5f6g7h8i9":1}}`)
	if said := fmt.Sprint(secret.Check(card)); strings.Contains(said, "b2c3") || !strings.Contains(said, ".password") {
		t.Error(said)
	}
	if _, err := agentcard.Read(secret.Mask(card)); err != nil {
		t.Error(err)
	}
}

func TestTheErrorNamesABoundedNumberOfSecrets(t *testing.T) {
	card := `{"x":[` + strings.Repeat(`{"password":"swordfish"},`, 5000) + `0]}`
	wantError(t, secret.Check([]byte(card)), "$.x[9].password, and 4990 more;")
}

func TestNoRealCardIsRefusedForASecret(t *testing.T) {
	files, _ := filepath.Glob(corpus.Path(t, "*", "*", "*.json"))
	if len(files) == 0 {
		t.Fatal("no cards")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		forms := [][]byte{data}
		cards, _ := agentcard.ReadAll(data)
		for _, c := range cards {
			if served, err := c.Serve(agentcard.Placement{}); err == nil {
				forms = append(forms, served)
			}
		}
		for _, form := range forms {
			if err := secret.Check(form); err != nil {
				t.Errorf("%s: %v", filepath.Base(file), err)
			}
		}
	}
}

func FuzzMask(f *testing.F) {
	for _, tc := range secretCases {
		card, _ := marked(tc.members)
		f.Add(card)
	}
	for _, members := range harmlessCases {
		card, _ := marked(members)
		f.Add(card)
	}
	f.Fuzz(func(t *testing.T, card []byte) {
		masked, err := secret.Mask(card), secret.Check(card)
		if !jsontext.Value(card).IsValid() {
			return
		}
		if bytes.Equal(masked, card) != (err == nil) || !jsontext.Value(masked).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Errorf("Check = %v, yet the masked card is %s", err, masked)
		}
	})
}

func ExampleCheck() {
	card := []byte(`{"name": "Scorer", "url": "https://fraud.example/a2a?token=opensesame"}`)
	fmt.Println(secret.Check(card))
	fmt.Println(string(secret.Mask(card)))
	// Output:
	// it holds a secret: a credential in a URL at $.url; remove it and rotate it, since everyone in the fleet can read a card
	// {"name": "Scorer", "url": "https://fraud.example/a2a?token=REDACTED"}
}
