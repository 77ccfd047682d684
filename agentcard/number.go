package agentcard

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// CheckNumbers refuses a card with a number that RFC 8785 would round. Its last
// digits could be changed under a signature, and under the digest.
//
// The gate must not call it: older nodes publish such cards.
func CheckNumbers(card []byte) error {
	text, err := decodeText(card, MaxServedSize)
	if err != nil {
		return err
	}
	return checkNumbers(text)
}

func checkNumbers(text []byte) error {
	for dec, literal := range roundedNumbers(text) {
		return fmt.Errorf("the number %.40s at %.200q has more digits than a signature can cover; write it as a string", literal, dec.StackPointer())
	}
	return nil
}

// quoteRoundedNumbers makes a string of each number that [CheckNumbers] refuses.
func quoteRoundedNumbers(text []byte) []byte {
	var out []byte
	kept := 0
	for dec, literal := range roundedNumbers(text) {
		end := int(dec.InputOffset())
		out = fmt.Appendf(out, `%s"%s"`, text[kept:end-len(literal)], literal)
		kept = end
	}
	return append(out, text[kept:]...)
}

// roundedNumbers yields each such number, with the decoder that has just read it.
// It stops at a fault in the JSON, which is for other readers to explain.
func roundedNumbers(text []byte) iter.Seq2[*jsontext.Decoder, []byte] {
	return func(yield func(*jsontext.Decoder, []byte) bool) {
		dec := jsonscan.LenientDecoder(text)
		for {
			if dec.PeekKind() != '0' {
				if _, err := dec.ReadToken(); err != nil {
					return
				}
			} else if literal, err := dec.ReadValue(); err != nil || isRounded(literal) && !yield(dec, literal) {
				return
			}
		}
	}
}

// isRounded reports whether RFC 8785 writes a number with other digits. It writes
// the shortest that give the same float64, so 0.1 and 1.50 keep their value.
func isRounded(literal []byte) bool {
	f, err := strconv.ParseFloat(string(literal), 64)
	return err != nil || significantDigits(string(literal)) != significantDigits(strconv.FormatFloat(f, 'e', -1, 64))
}

func significantDigits(number string) string {
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		number = number[:i]
	}
	return strings.Trim(strings.Replace(number, ".", "", 1), "-0")
}
