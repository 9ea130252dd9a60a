// Decodes standard input with klauspost/compress, a zstd decoder that shares no code with libzstd.
// Like a browser, it refuses a window of more than 8 MiB.
package main

import (
	"log"
	"os"

	"github.com/klauspost/compress/zstd"
)

func main() {
	decoder, err := zstd.NewReader(os.Stdin, zstd.WithDecoderMaxWindow(8<<20))
	if err == nil {
		_, err = decoder.WriteTo(os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}
