// Generate writes the package pb from proto/. It replaces protoc, so you need not install that.
package main

import (
	"bytes"
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/pluginpb"
)

// A file comes after those that it imports.
var names = []string{
	"pitspit/v1/cards.proto",
	"pitspit/v1/pits.proto",
	"pitspit/v1/spit.proto",
	"pitspit/v1/referee.proto",
}

func main() {
	compiler := protocompile.Compiler{
		Resolver:       &protocompile.SourceResolver{ImportPaths: []string{"proto"}},
		SourceInfoMode: protocompile.SourceInfoStandard,
	}
	files, err := compiler.Compile(context.Background(), names...)
	check(err)

	request := &pluginpb.CodeGeneratorRequest{FileToGenerate: names}
	options := "module=bot"
	for _, file := range files {
		request.ProtoFile = append(request.ProtoFile, protodesc.ToFileDescriptorProto(file))
		options += ",M" + file.Path() + "=bot/pb"
	}
	request.Parameter = &options
	runPlugin("protoc-gen-go", request)
	runPlugin("protoc-gen-go-grpc", request)
}

func runPlugin(name string, request *pluginpb.CodeGeneratorRequest) {
	input, err := proto.Marshal(request)
	check(err)
	plugin := exec.Command("go", "tool", name)
	plugin.Stdin, plugin.Stderr = bytes.NewReader(input), os.Stderr
	output, err := plugin.Output()
	check(err)

	var response pluginpb.CodeGeneratorResponse
	check(proto.Unmarshal(output, &response))
	if response.Error != nil {
		log.Fatalf("%s: %s", name, response.GetError())
	}
	for _, file := range response.File {
		check(os.MkdirAll(filepath.Dir(file.GetName()), 0o777))
		check(os.WriteFile(file.GetName(), []byte(file.GetContent()), 0o666))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
