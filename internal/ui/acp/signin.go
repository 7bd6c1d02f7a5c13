package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"
)

// SignInFlag is what an editor adds to its command for assay to run the sign-in.
const SignInFlag = "login"

// authMethods offers the sign-in only to an editor that can run it, as the
// protocol demands.
func authMethods(inTerminal bool) []sdk.AuthMethod {
	if !inTerminal {
		return []sdk.AuthMethod{}
	}
	return []sdk.AuthMethod{{Terminal: &sdk.AuthMethodTerminalInline{
		Type: "terminal", Id: SignInFlag, Name: "Sign in", Args: []string{"--" + SignInFlag},
		Description: new("Choose a provider, and sign in or give its key"),
	}}}
}

// Authenticate has nothing to do: the sign-in is a process of its own, and each new
// session reads what that has saved.
func (*server) Authenticate(_ context.Context, req sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	if req.MethodId != SignInFlag {
		return sdk.AuthenticateResponse{}, sdk.NewRequestError(codeInvalidParams, "the only way to sign in is "+SignInFlag, nil)
	}
	return sdk.AuthenticateResponse{}, nil
}
