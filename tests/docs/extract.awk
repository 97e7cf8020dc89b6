# Turns the code samples of Markdown pages into one source file, with their pages' line numbers.
#
# Variables: `language` is cpp, cpp20, cuda or c. `preludes` is a directory in which <page>.hh, or
# <page>.h for C, may declare the names that a page's samples use without defining.
#
# Each sample is independent. Its unindented definitions of functions, types and namespaces go to
# namespace scope, and its other lines into the body of a function.

function detect_language(tag, text) {
    if (tag == "c") return "c"
    if (tag == "cuda" || text ~ /__device__|__global__|<<<|image_of|\.cuh>/) return "cuda"
    return text ~ /co_await|co_return/ ? "cpp20" : "cpp"
}

function is_definition_start(line) {
    if (line ~ /^(template|struct|class|enum|namespace|using|typedef|extern|__global__)[ <]/) return 1
    # A function's type, name, parameters and opening brace.
    return line ~ /^[A-Za-z_][^=([]* [*&]*[A-Za-z_][A-Za-z_0-9]*\(.*\)[a-z ]* \{/ &&
        line !~ /\);( *\/\/.*)?$/ && line !~ /\] *[({]/
}

function count_open_braces(line) {
    return gsub(/\{/, "", line) - gsub(/\}/, "", line)
}

function add_line(line, located) {
    located = "#line " FNR " \"" FILENAME "\"\n" line "\n"
    text = text line "\n"
    if (line ~ /^#include/) {
        sample_includes = sample_includes located
    } else if (defining || is_definition_start(line)) {
        definitions = definitions located
        depth += count_open_braces(line)
        defining = depth > 0 || line !~ /[;}]( *\/\/.*)?$/
    } else {
        statements = statements located
    }
}

function find_prelude(page, path, ignored) {
    sub(/.*\//, "", page)
    sub(/\.md$/, "", page)
    path = preludes "/" page (language == "c" ? ".h" : ".hh")
    if ((getline ignored < path) < 0) return ""
    close(path)
    return "#include \"" path "\"\n"
}

function end_sample(name, prelude) {
    if (detect_language(tag, text) != language) return
    name = "sample_" ++samples
    includes = includes sample_includes
    prelude = find_prelude(FILENAME)
    if (language == "c") {
        if (FILENAME in has_prelude) prelude = ""
        has_prelude[FILENAME] = 1
        code = code prelude definitions "void " name "(void) {\n" statements "}\n"
    } else {
        # The inner namespace lets a sample define a name that the prelude has for the others.
        code = code "namespace " name " {\n" prelude "namespace own {\n" definitions
        code = code "void run() {\n" statements "}\n}\n}\n"
    }
}

FNR == 1 && tag != "" { exit }

tag != "" && /^ *```/ {
    end_sample()
    tag = ""
    next
}

tag != "" { add_line(substr($0, indent + 1)) }

/^ *```(cpp|cuda|c) *$/ {
    indent = index($0, "`") - 1
    tag = substr($1, 4)
    opened = FILENAME ":" FNR
    text = sample_includes = definitions = statements = ""
    defining = depth = 0
}

END {
    if (tag != "") {
        print opened ": this sample's fence is not closed" > "/dev/stderr"
        exit 1
    }
    if (samples == 0) exit
    print "#include \"" (language == "c" ? "PTL/gpu.h" : "Common.hh") "\""
    printf "%s%s", includes, code
}
