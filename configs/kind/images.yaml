target: ppds_bench.kinds.images.kind:Images
summary: Labelled images, in class folders, arrays or lists of files
order: 10   # the first kind is the default, for a part that names none
migrations: ppds_bench.kinds.images.migrations
