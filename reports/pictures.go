package reports

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image/png"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/reports/chart"
)

// maxPictures bounds the time that a report takes, and its length.
const maxPictures = 40

var (
	pictureName = regexp.MustCompile(`^report-\d\d-[a-z0-9-]+\.png$`)
	safeWord    = regexp.MustCompile(`[a-z0-9]{1,16}`)
)

// links gives the file of each exhibit that is drawn. It is nil in a report without pictures.
type links map[exhibit.Exhibit]string

func namePictures(exhibits []exhibit.Exhibit) links {
	names := links{}
	for _, e := range exhibits {
		if _, isTable := e.(*exhibit.Table); !isTable && len(names) < maxPictures {
			names[e] = fmt.Sprintf("report-%02d-%s.png", len(names)+1, slug(e.Head().Title))
		}
	}
	return names
}

// slug joins the first words of a title, in letters that are safe in a file's name and in a link.
func slug(title string) string {
	title, _, _ = strings.Cut(strings.ReplaceAll(title, ". ", ":"), ":")
	words := safeWord.FindAllString(strings.ToLower(title), 7)
	return cmp.Or(strings.Join(words, "-"), "picture")
}

func drawPictures(exhibits []exhibit.Exhibit, names links) ([]file, error) {
	exhibits = slices.DeleteFunc(slices.Clone(exhibits), func(e exhibit.Exhibit) bool { return names[e] == "" })
	files, errs := make([]file, len(exhibits)), make([]error, len(exhibits))
	var group sync.WaitGroup
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, e := range exhibits {
		turns <- struct{}{}
		group.Go(func() {
			files[i], errs[i] = drawPicture(e, names[e])
			<-turns
		})
	}
	group.Wait()
	return files, errors.Join(errs...)
}

func drawPicture(e exhibit.Exhibit, name string) (file, error) {
	var b bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&b, chart.Draw(e)); err != nil {
		return file{}, err
	}
	// The stamp is a text chunk, after the signature and the header chunk, whose lengths are fixed.
	const headerEnd = 33
	text := "Comment\x00" + stamp(name)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), "tEXt"+text...)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return file{name, slices.Insert(b.Bytes(), headerEnd, chunk...)}, nil
}
