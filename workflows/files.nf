// Paths. The strict parser of 25.04 lets a file be included from several others only if it includes no function itself.

def folderOf(path) {
    return path.toUriString().replaceAll('/[^/]*$', '')
}

def fileAt(location) {
    // Nextflow writes paths into the shell scripts that stage them, and does not quote these characters.
    if (location =~ /[$\n\r]/) {
        error("Nextflow cannot stage a path that holds a dollar sign or a line break. Rename ${location}")
    }
    return file(location, glob: false)
}

def optionalFile(location) {
    def path = location ? fileAt(location.toString()) : []
    if (location && !path.exists()) {
        error("${location} does not exist")
    }
    return path
}

def eachFile(meta, paths) {
    return (paths instanceof Path ? [paths] : paths).collect { path -> [meta, path] }
}
