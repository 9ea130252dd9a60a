// Prints the texts of -h, --help and -V.
#include "cmd/reports/internal.h"

#include <stdio.h>

#include "lib/private.h"
#include "util/size.h"

static const char synopsis[] =
    "Usage: gcz [OPTION]... [FILE]...\n"
    "Compress each FILE to FILE.gcz, or restore it, on the GPU and the CPU.\n"
    "With no FILE, or when FILE is -, read standard input and write standard output.\n";

void help_print_short(void) {
    printf("%s\n"
           "  -d              decompress\n"
           "  -t              test archives\n"
           "  -l              list archives\n"
           "  --analyze       say what the data is, and which codec suits it\n"
           "  -c              write to standard output\n"
           "  -o FILE         write to FILE\n"
           "  -f              replace existing files\n"
           "  -r              do the files in folders too\n"
           "  --rm            remove each source, once its output is verified and on disk\n"
           "  -1 ... -19      compress faster ... smaller (default -%d)\n"
           "  -T N            use N CPU threads (default: every core)\n"
           "  --codec=NAME    %s\n"
           "  --format=zstd   write FILE.zst, which any zstd reads\n"
           "  --format=gzip   write FILE.gz, which any gzip reads\n"
           "  --device=NAME   auto, cpu, gpu, gpu:N\n"
           "  -q, -v          say less, say more\n"
           "\n"
           "Without --rm the source is kept. gcz --help lists every option.\n",
           synopsis, LEVEL_DEFAULT, settings_codec_names().text);
}

static void print_modes_and_files(void) {
    puts("Modes:\n"
         "  -z, --compress         compress (the default)\n"
         "  -d, --decompress       decompress; also --uncompress\n"
         "  -t, --test             decompress and check, but write nothing\n"
         "  -l, --list             show sizes, ratio and codecs; with -v, every block\n"
         "  -b, --benchmark        measure each codec and device on the files, beside zlib\n"
         "                         (with --format or --count-words, measure that)\n"
         "      --analyze          say what the data is, and which codec suits it\n"
         "      --count-words=LIST\n"
         "                         count the words that the file LIST has, one a line,\n"
         "                         in plain files or archives\n"
         "      --fold             for that, lowercase each word and cut it to its first\n"
         "                         run of the letters a to z\n"
         "      --list-devices     show which devices are usable, or why not\n"
         "\n"
         "Files:\n"
         "  -c, --stdout           write to standard output; also --to-stdout\n"
         "  -o, --output=FILE      write to FILE\n"
         "      --format=NAME      gcz (the default), zstd, gzip, sz, snappy-raw,\n"
         "                         snappy-hadoop or snappy-java; to read, needed only for\n"
         "                         input without a magic number or a telling suffix.\n"
         "                         Those named snappy-* have no checksum\n"
         "      --seekable         write independent pieces, to be read in parallel\n"
         "                         and by --range (the default, except for zstd)\n"
         "      --no-seekable      write one gzip member or zstd frame, which all readers\n"
         "                         take whole\n"
         "      --flush-timeout=MS\n"
         "                         when the input stalls for MS milliseconds, write all\n"
         "                         that has been read; 0, the default, waits for a block\n"
         "  -n, --no-name          ignored: gcz stores no name or time\n"
         "  -S, --suffix=SUFFIX    name archives with SUFFIX (default: the format's)\n"
         "  -r, --recursive        do the regular files in folders, at any depth\n"
         "      --range=OFFSET:LENGTH\n"
         "                         only these plain bytes, of the input or the archive;\n"
         "                         without LENGTH, to the end\n"
         "  -k, --keep             keep the source (the default)\n"
         "  -f, --force            replace existing files; let compressed bytes go to or\n"
         "                         come from a terminal; with -dc, copy plain input\n");
}

static void print_safety(void) {
    puts("Safety:\n"
         "      --rm               remove the source; implies --verify and --sync\n"
         "      --verify           decode each block on the CPU before it is written\n"
         "      --sync             bring each output to the disk before exiting\n"
         "      --recover          with -d, save what a damaged archive still holds,\n"
         "                         say what is lost, and exit with 1\n");
}

static void print_tuning(void) {
    printf("Compression (-d ignores all but --patch-from):\n"
           "  -1 ... -19             effort, where the codec has a choice (default -%d);\n"
           "                         from -10 up, much slower and best left to a GPU\n"
           "      --fast, --best     the same as -1 and -9\n"
           "      --codec=NAME       %s;\n"
           "                         auto, the default, chooses from each block's bytes\n"
           "      --type=TYPE        the input is numbers of this type: u8, i8, u16, i16,\n"
           "                         u32, i32, u64, i64, f16, bf16, f32, f64, or big-endian\n"
           "                         u16be, i16be, u32be, i32be, u64be, i64be, f16be,\n"
           "                         bf16be, f32be, f64be (default: detected)\n"
           "      --columns=N        they are N interleaved columns or channels, 1 to %d\n"
           "                         (default: detected by auto)\n"
           "      --row-length=N     they are a grid or an image, with N values of each\n"
           "                         column in a row (default: detected)\n"
           "      --delta=WHEN       code differences: auto (the default), on, off\n"
           "  -B, --block-size=SIZE  %s to %s (default %s); for .gcz from -10 up,\n"
           "                         to %s (default: half of that, and all at -19)\n"
           "      --long[=SIZE]      find repeats up to SIZE back (default 1G); a bare\n"
           "                         number is a power of two. Damage spreads further\n"
           "      --patch-from=FILE  find repeats in FILE, which -d then needs too\n"
           "\n"
           "Resources:\n"
           "      --device=NAME      auto, cpu, gpu, gpu:N (default $GCZ_DEVICE, or auto)\n"
           "  -T, --threads=N        CPU threads; 0, the default, is every usable core\n"
           "      --memory=SIZE      cap on host buffers, and on GPU memory\n\n",
           LEVEL_DEFAULT, settings_codec_names().text, FILTER_MAX_STRIDE,
           size_format(BLOCK_SIZE_MIN).text, size_format(FAST_BLOCK_SIZE_MAX).text,
           size_format(BLOCK_SIZE_DEFAULT).text, size_format(BLOCK_SIZE_MAX).text);
}

static void print_reports(void) {
    puts("Reports:\n"
         "  -q, --quiet            hide warnings; twice, errors too\n"
         "  -v, --verbose          report on each file\n"
         "      --progress         show a meter; on a terminal, the default after 1 s\n"
         "      --no-progress      never show it\n"
         "      --stats            show sizes, devices and times on standard error\n"
         "      --json             give the report of -l, -b, --analyze, --count-words,\n"
         "                         --stats or --list-devices as JSON lines\n"
         "  -h, --help             show the short help, or this one\n"
         "  -V, --version          show the version, and whether the build has CUDA\n");
}

void help_print_long(void) {
    puts(synopsis);
    print_modes_and_files();
    print_safety();
    print_tuning();
    print_reports();
    puts("A SIZE, OFFSET or LENGTH may end in K, M, G or T, which are powers of 1024.\n"
         "ungcz is gcz -d, and gczcat is gcz -dc.\n"
         "The exit status is 0 for success and 1 for any error. See also gcz(1).");
}

void help_print_version(void) {
    const char *cuda = gpu_cuda_version();
    if (cuda)
        printf("gcz " GCZ_VERSION " (CUDA %s)\n", cuda);
    else
        puts("gcz " GCZ_VERSION " (built without CUDA)");
}
